/** From settings to one cluster and one user, by `kubectl`'s rules. */
import { existsSync } from "node:fs";
import path from "node:path";
import { ConfirmedError } from "../../util/errors";
import { parseArguments } from "../../core/inputs";
import { expandHome, readTextFile } from "../../util/text";
import * as z from "../../util/zod";
import { readDocuments } from "../objects/documents";
import type { Settings } from "../system";

const text = z.string().optional();

const cluster = z.object({
    server: text,
    "certificate-authority": text,
    "certificate-authority-data": text,
    "insecure-skip-tls-verify": z.boolean().optional(),
    "tls-server-name": text,
    "proxy-url": text,
});

const exec = z.object({
    apiVersion: text,
    command: z.string(),
    args: z.array(z.string()).optional(),
    env: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
    installHint: text,
    provideClusterInfo: z.boolean().optional(),
});

const user = z.object({
    token: text,
    tokenFile: text,
    "client-certificate": text,
    "client-certificate-data": text,
    "client-key": text,
    "client-key-data": text,
    username: text,
    password: text,
    as: text,
    "as-groups": z.array(z.string()).optional(),
    "auth-provider": z.object({ name: text, config: z.object({ "id-token": text }).optional() }).optional(),
    exec: exec.optional(),
});

const context = z.object({ cluster: text, user: text, namespace: text });
const name = z.string().default("");

const kubeconfig = z.object({
    "current-context": text,
    clusters: z.array(z.object({ name, cluster: cluster.default({}) })).default([]),
    users: z.array(z.object({ name, user: user.default({}) })).default([]),
    contexts: z.array(z.object({ name, context: context.default({}) })).default([]),
});

export type Cluster = z.output<typeof cluster> & { server: string };
export type User = z.output<typeof user>;
export type ExecPlugin = z.output<typeof exec>;
type Kubeconfig = z.output<typeof kubeconfig>;

export interface Target {
    cluster: Cluster;
    user: User;
    /** For objects that declare none. */
    namespace: string;
}

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export function resolveTarget(settings: Settings, serviceAccount = SERVICE_ACCOUNT): Target {
    const configs = load(settings);
    if (configs.length > 0) return select(configs, settings);
    if (settings.inCluster && !settings.context) return inCluster(settings, settings.inCluster, serviceAccount);
    throw new ConfirmedError(
        `there is no kubeconfig at ${settings.files.join(" or ")}. ` +
            "Set connection.kubeconfig, the stack config kubernetes:kubeconfig, or KUBECONFIG",
    );
}

function load({ text, files }: Settings): Kubeconfig[] {
    if (text !== undefined) return [parse(text, "the kubeconfig", ".")];
    const present = files.map(expandHome).filter((file) => existsSync(file));
    return present.map((file) => parse(readTextFile(file, "kubeconfig"), `kubeconfig ${file}`, path.dirname(file)));
}

/** Paths in a kubeconfig count from its own folder. */
function parse(source: string, what: string, folder: string): Kubeconfig {
    const [document = {}, ...more] = readDocuments(source, what);
    if (more.length > 0) throw new ConfirmedError(`${what} holds several documents. Give each a file of its own`);
    const config = parseArguments(what, kubeconfig, document);
    const anchor = (file: string | undefined) => file && path.resolve(folder, expandHome(file));
    for (const { cluster } of config.clusters)
        cluster["certificate-authority"] = anchor(cluster["certificate-authority"]);
    for (const { user } of config.users) {
        for (const key of ["tokenFile", "client-certificate", "client-key"] as const) user[key] = anchor(user[key]);
        if (user.exec?.command.includes("/")) user.exec.command = path.resolve(folder, user.exec.command);
    }
    return config;
}

/** Of entries with one name, the first file's wins. */
function select(configs: Kubeconfig[], settings: Settings): Target {
    function named<Entry extends { name: string }>(what: string, entries: Entry[], name: string | undefined): Entry {
        const entry = entries.find((one) => one.name === name);
        if (entry) return entry;
        const known = entries.map((one) => one.name).join(", ") || "none";
        const problem = name ? `has no ${what} "${name}"` : `does not say which ${what} to use`;
        throw new ConfirmedError(`the kubeconfig ${problem}. Its ${what}s are: ${known}`);
    }
    const contexts = configs.flatMap((config) => config.contexts);
    const clusters = configs.flatMap((config) => config.clusters);
    const users = configs.flatMap((config) => config.users);
    const current = settings.context ?? configs.map((config) => config["current-context"]).find(Boolean);
    const { context } = named("context", contexts, current);
    const { name, cluster } = named("cluster", clusters, settings.cluster ?? context.cluster);
    const server = cluster.server?.includes("://") ? cluster.server : `https://${cluster.server ?? ""}`;
    if (!/^https?:/i.test(server) || !URL.canParse(server)) {
        throw new ConfirmedError(`the kubeconfig's cluster "${name}" needs a server like https://host:6443`);
    }
    return {
        cluster: { ...cluster, server },
        user: context.user ? named("user", users, context.user).user : {},
        namespace: settings.namespace ?? (context.namespace || "default"),
    };
}

function inCluster({ namespace }: Settings, server: string, folder: string): Target {
    return {
        cluster: { server, "certificate-authority": path.join(folder, "ca.crt") },
        user: { tokenFile: path.join(folder, "token") },
        namespace: namespace ?? readTextFile(path.join(folder, "namespace"), "the service account's namespace").trim(),
    };
}
