/** Which cluster is meant, from the inputs, stack config and the environment. */
import path from "node:path";
import { field } from "../core/fields";
import type { StackConfig } from "../core/system";
import { isKubeconfigText } from "../util/kubeconfig";
import * as z from "../util/zod";

const given = z.string().min(1, "must not be empty").optional();

/** A path is no secret, so that a message can name it. */
const kubeconfigField = field(given, { secret: (value) => typeof value === "string" && isKubeconfigText(value) });

export const connection = z.strictObject({ kubeconfig: kubeconfigField, context: given, namespace: given }).optional();

export interface Settings {
    /** The kubeconfig itself. */
    text?: string;
    /** Else the files to merge. */
    files: string[];
    /** The API server of the pod that we run in, for when there are none. */
    inCluster?: string;
    context?: string;
    cluster?: string;
    namespace?: string;
}

export function settings(inputs: { connection?: z.output<typeof connection> }, config: StackConfig): Settings {
    const own = inputs.connection ?? {};
    // The stack's context and namespace are meant for the stack's kubeconfig, not for another.
    const fromStack = (key: string) => (own.kubeconfig ? undefined : config.get(`kubernetes:${key}`) || undefined);
    const choice = {
        context: own.context ?? fromStack("context"),
        cluster: own.context ? undefined : fromStack("cluster"),
        namespace: own.namespace ?? fromStack("namespace"),
    };
    const kubeconfig = own.kubeconfig ?? fromStack("kubeconfig") ?? process.env.KUBECONFIG;
    if (!kubeconfig) return { ...choice, files: ["~/.kube/config"], inCluster: inClusterServer() };
    if (isKubeconfigText(kubeconfig)) return { ...choice, text: kubeconfig, files: [] };
    return { ...choice, files: kubeconfig.trim().split(path.delimiter).filter(Boolean) };
}

function inClusterServer(): string | undefined {
    const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
    return host ? `https://${host.includes(":") ? `[${host}]` : host}:${port}` : undefined;
}
