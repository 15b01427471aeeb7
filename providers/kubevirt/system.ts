import { existsSync } from "node:fs";
import path from "node:path";
import { ConfirmedError } from "../util/errors";
import { field } from "../core/fields";
import type { StackConfig, System } from "../core/system";
import { expandHome } from "../util/text";
import * as z from "../util/zod";
import type * as ClientModule from "./client/client";
import type { Client } from "./client/client";
import { DATA_VOLUME, VIRTUAL_MACHINE } from "./objects/object";

const given = z.string().min(1, "must not be empty").optional();

/** A path is no secret, so that a message can name it. */
const kubeconfigField = field(given, { secret: (value) => typeof value === "string" && isText(value) });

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

function settings(inputs: { connection?: z.output<typeof connection> }, config: StackConfig): Settings {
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
    if (isText(kubeconfig)) return { ...choice, text: kubeconfig, files: [] };
    return { ...choice, files: kubeconfig.trim().split(path.delimiter).filter(Boolean) };
}

/** In doubt it is text, which is never printed: base64 of a kubeconfig must not end up in a message as a path. */
function isText(kubeconfig: string): boolean {
    return /[\r\n]|^\{|: |^[A-Za-z0-9+/]{200,}=*$/.test(kubeconfig.trim());
}

function inClusterServer(): string | undefined {
    const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
    return host ? `https://${host.includes(":") ? `[${host}]` : host}:${port}` : undefined;
}

const CREDENTIAL = /(?:token|password|client-key-data)["']?:\s*["']?([^\s"',}]+)/g;

export const system: System<Client, Settings> = {
    name: "kubevirt",
    lookalike: "kubernetes",
    settings,
    connect: (settings) => new (require("./client/client") as typeof ClientModule).Client(settings),
    close: (client) => client.session.close(),
    identify: (client) => client.identify(),
    secrets: ({ text = "" }) => [text, ...[...text.matchAll(CREDENTIAL)].map(([, value]) => value)],
    checkup: {
        isConfigured(config) {
            const { text, files, inCluster } = settings({}, config);
            const named = config.get("kubernetes:kubeconfig") ?? process.env.KUBECONFIG;
            return Boolean(text ?? named ?? inCluster) || files.some((file) => existsSync(expandHome(file)));
        },
        async examine(_config, connect) {
            const client = connect({});
            const { gitVersion } = await client.session.call<{ gitVersion: string }>("GET", "/version");
            const cluster = `Kubernetes ${gitVersion} at ${client.session.origin}`;
            if (!(await client.serves(VIRTUAL_MACHINE))) {
                throw new ConfirmedError(
                    `${cluster} has no CRD for VirtualMachine. Install KubeVirt; only Manifest works without it`,
                );
            }
            const hasCdi = await client.serves(DATA_VOLUME);
            return `${cluster}, with KubeVirt ${hasCdi ? "and CDI" : "but without CDI, which DataVolume needs"}`;
        },
    },
};
