/** What a request shows of who sends it. */
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, ConfirmedError, messageOf } from "../../util/errors";
import { authorityOf, clientCertificateOf, type Cluster, type ExecPlugin, type User } from "../../util/kubeconfig";
import { readTextFile } from "../../util/text";
import { MINUTE, SECOND } from "../../util/time";
import * as z from "../../util/zod";
import type { Target } from "./target";

export interface Credentials {
    headers: Record<string, string | string[]>;
    cert?: string;
    key?: string;
    /** When to fetch them again, in milliseconds since 1970. */
    expiresAt: number;
}

const LONGEST_PLUGIN_RUN = 45 * SECOND;
const RENEW_EARLY = 10 * SECOND;

const execCredential = z.object({
    status: z.object({
        token: z.string().optional(),
        clientCertificateData: z.string().optional(),
        clientKeyData: z.string().optional(),
        expirationTimestamp: z.string().nullish(),
    }),
});

export function pem(text: string | undefined, what: string): string | undefined {
    if (text === undefined || text.includes("-----BEGIN ")) return text;
    throw new ConfirmedError(`the kubeconfig's ${what} is not base64 of PEM text, or a file of it`);
}

export async function fetchCredentials({ cluster, user }: Target): Promise<Credentials> {
    const provider = user["auth-provider"];
    if (provider && !provider.config?.["id-token"]) {
        throw new ConfirmedError(`the auth-provider "${provider.name}" is not supported. Use its exec plugin`);
    }
    const fixed = user.tokenFile
        ? readTextFile(user.tokenFile, "tokenFile")
        : user.token || provider?.config?.["id-token"];
    const issued = user.exec && !fixed ? await runPlugin(user.exec, cluster) : {};
    const token = (fixed ?? issued.token)?.trim();
    if (token && /[^ -~]/.test(token)) throw new ConfirmedError("the token holds characters that no token has");
    const login = user.username && Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64");
    const { cert, key } = issued.clientCertificateData ? {} : clientCertificateOf(user);
    // The kubelet rotates a service account's token file.
    const lifetime = user.tokenFile ? MINUTE : Infinity;
    return {
        headers: {
            ...(login && { authorization: `Basic ${login}` }),
            ...(token && { authorization: `Bearer ${token}` }),
            ...impersonation(user),
        },
        cert: issued.clientCertificateData ?? pem(cert, "client-certificate"),
        key: issued.clientKeyData ?? pem(key, "client-key"),
        expiresAt: Date.parse(issued.expirationTimestamp ?? "") - RENEW_EARLY || Date.now() + lifetime,
    };
}

function impersonation(user: User): Credentials["headers"] {
    const extras = Object.entries(user["as-user-extra"] ?? {}).map(
        ([key, values]) => [`impersonate-extra-${escapeKey(key)}`, values] as const,
    );
    const headers = {
        ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
        ...(user["as-groups"]?.length && { "impersonate-group": user["as-groups"] }),
        ...Object.fromEntries(extras),
    };
    if (user.as) return { "impersonate-user": user.as, ...headers };
    if (Object.keys(headers).length === 0) return {};
    throw new ConfirmedError("the kubeconfig's as-uid, as-groups and as-user-extra need a user to act as. Set as too");
}

/** What may not stand in a header's name goes as in a URL. */
const escapeKey = (key: string) => encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");

async function runPlugin(plugin: ExecPlugin, cluster: Cluster): Promise<z.output<typeof execCredential>["status"]> {
    const { command, args = [], env = [], apiVersion, installHint = "Install it, or add it to PATH" } = plugin;
    const spec = { interactive: false, cluster: plugin.provideClusterInfo ? clusterInfo(cluster) : undefined };
    const running = promisify(execFile)(command, args, {
        timeout: LONGEST_PLUGIN_RUN,
        env: {
            ...process.env,
            ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
            KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
        },
    });
    running.child.stdin?.end();
    const subject = `the kubeconfig's exec plugin ${command}`;
    const { stdout } = await running.catch((error: { stderr?: string; killed?: boolean }) => {
        if (codeOf(error) === "ENOENT") throw new ConfirmedError(`${subject} was not found. ${installHint}`);
        if (error.killed) throw new ConfirmedError(`${subject} gave no answer. If it asks for a login, log in first`);
        // Node's own message repeats the arguments, which may hold a secret.
        throw new ConfirmedError(`${subject} failed: ${error.stderr?.trim().slice(-1000) || messageOf(codeOf(error))}`);
    });
    try {
        return execCredential.parse(JSON.parse(stdout)).status;
    } catch {
        throw new ConfirmedError(`${subject} did not print an ExecCredential`);
    }
}

function clusterInfo(cluster: Cluster): object {
    const { "certificate-authority": _file, ...info } = cluster;
    const authority = authorityOf(cluster);
    return { ...info, "certificate-authority-data": authority && Buffer.from(authority).toString("base64") };
}
