/** Kubeconfig files, by `kubectl`'s rules. */
import path from "node:path";
import { ConfirmedError } from "./errors";
import { readDocuments } from "./kubernetes-yaml";
import { parseArguments } from "./parse";
import { expandHome, readTextFile } from "./text";
import * as z from "./zod";

const scalar = z.union([z.string(), z.number()], { error: "must be text" }).transform(String);
const text = scalar.optional();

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
    "as-uid": text,
    "as-groups": z.array(z.string()).optional(),
    "as-user-extra": z.record(z.string(), z.array(z.string())).optional(),
    "auth-provider": z.object({ name: text, config: z.object({ "id-token": text }).optional() }).optional(),
    exec: exec.optional(),
});

const context = z.object({ cluster: text, user: text, namespace: text });

const name = scalar.default("");

const kubeconfig = z.object({
    "current-context": text,
    clusters: z.array(z.object({ name, cluster: cluster.default({}) })).default([]),
    users: z.array(z.object({ name, user: user.default({}) })).default([]),
    contexts: z.array(z.object({ name, context: context.default({}) })).default([]),
});

export type Cluster = z.output<typeof cluster> & { server: string };

export type User = z.output<typeof user>;

export type ExecPlugin = z.output<typeof exec>;

export type Kubeconfig = z.output<typeof kubeconfig>;

/** In doubt it is text, which is never printed: base64 of a kubeconfig must not end up in a message as a path. */
export function isKubeconfigText(kubeconfig: string): boolean {
    return /[\r\n]|^\{|: |^[A-Za-z0-9+/]{200,}=*$/.test(kubeconfig.trim());
}

export function readKubeconfigFile(file: string): Kubeconfig {
    return parseKubeconfig(readTextFile(file, "kubeconfig"), `kubeconfig ${file}`, path.dirname(expandHome(file)));
}

/** Paths in a kubeconfig count from its own folder. */
export function parseKubeconfig(source: string, what: string, folder: string): Kubeconfig {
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

function named<Entry extends { name: string }>(what: string, entries: Entry[], name: string | undefined): Entry {
    const entry = entries.find((one) => one.name === name);
    if (entry) return entry;
    const known = entries.map((one) => one.name).join(", ") || "none";
    const problem = name ? `has no ${what} "${name}"` : `does not say which ${what} to use`;
    throw new ConfirmedError(`the kubeconfig ${problem}. Its ${what}s are: ${known}`);
}

/** One context, by default the current one. Of entries with one name, the first file's wins. */
export function contextIn(configs: Kubeconfig[], wanted?: string) {
    const current = wanted ?? configs.map((config) => config["current-context"]).find(Boolean);
    const { context } = named(
        "context",
        configs.flatMap((config) => config.contexts),
        current,
    );
    return {
        namespace: context.namespace,
        cluster(other = context.cluster): Cluster {
            const { name, cluster } = named(
                "cluster",
                configs.flatMap((config) => config.clusters),
                other,
            );
            const server = cluster.server?.includes("://") ? cluster.server : `https://${cluster.server ?? ""}`;
            if (/^https?:/i.test(server) && URL.canParse(server)) return { ...cluster, server };
            throw new ConfirmedError(`the kubeconfig's cluster "${name}" needs a server like https://host:6443`);
        },
        user: (): User =>
            context.user
                ? named(
                      "user",
                      configs.flatMap((config) => config.users),
                      context.user,
                  ).user
                : {},
    };
}

/** A value that is given inline, in base 64, or as a file. */
function contentOf(base64: string | undefined, file: string | undefined, what: string): string | undefined {
    return base64 ? Buffer.from(base64, "base64").toString() : file ? readTextFile(file, what) : undefined;
}

export function authorityOf(cluster: Cluster): string | undefined {
    return contentOf(cluster["certificate-authority-data"], cluster["certificate-authority"], "certificate-authority");
}

export function clientCertificateOf(user: User): { cert?: string; key?: string } {
    return {
        cert: contentOf(user["client-certificate-data"], user["client-certificate"], "client-certificate"),
        key: contentOf(user["client-key-data"], user["client-key"], "client-key"),
    };
}
