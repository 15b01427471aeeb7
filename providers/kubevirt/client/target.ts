/** From settings to one cluster and one user, by `kubectl`'s rules. */
import { existsSync } from "node:fs";
import path from "node:path";
import { ConfirmedError } from "../../util/errors";
import {
    contextIn,
    parseKubeconfig,
    readKubeconfigFile,
    type Cluster,
    type Kubeconfig,
    type User,
} from "../../util/kubeconfig";
import { expandHome, readTextFile } from "../../util/text";
import type { Settings } from "../connection";

export interface Target {
    cluster: Cluster;
    user: User;
    /** For objects that declare none. */
    namespace: string;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export function resolveTarget(settings: Settings, serviceAccount = SERVICE_ACCOUNT): Target {
    const configs = load(settings);
    if (configs.length > 0) {
        const context = contextIn(configs, settings.context);
        const namespace = settings.namespace ?? (context.namespace || "default");
        return { cluster: context.cluster(settings.cluster), user: context.user(), namespace };
    }
    if (settings.inCluster && !settings.context) return inCluster(settings, settings.inCluster, serviceAccount);
    throw new ConfirmedError(
        `there is no kubeconfig at ${settings.files.join(" or ")}. ` +
            "Set connection.kubeconfig, the stack config kubernetes:kubeconfig, or KUBECONFIG",
    );
}

function load({ text, files }: Settings): Kubeconfig[] {
    if (text !== undefined) return [parseKubeconfig(text, "the kubeconfig", ".")];
    const present = files.map(expandHome).filter((file) => existsSync(file));
    return present.map(readKubeconfigFile);
}

function inCluster({ namespace }: Settings, server: string, folder: string): Target {
    return {
        cluster: { server, "certificate-authority": path.join(folder, "ca.crt") },
        user: { tokenFile: path.join(folder, "token") },
        namespace: namespace ?? readTextFile(path.join(folder, "namespace"), "the service account's namespace").trim(),
    };
}
