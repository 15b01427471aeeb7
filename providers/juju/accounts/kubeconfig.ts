/** A Kubernetes cloud and its credential, from a kubeconfig. */
import path from "node:path";
import type { Problem } from "../../core/definition";
import { ConfirmedError } from "../../util/errors";
import { secret } from "../../core/fields";
import { parseArguments } from "../../core/inputs";
import { expandHome, readTextFile } from "../../util/text";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";

export const kubeconfigInputs = { kubeconfig: secret(z.string().min(1)).optional(), context: z.string().optional() };

export interface KubeconfigSource {
    /** A path, or the text. */
    kubeconfig: string;
    context?: string;
}

const entries = z.array(z.looseObject({ name: z.coerce.string() })).nullish();
const file = z.object({
    "current-context": z.coerce.string().nullish(),
    contexts: entries,
    clusters: entries,
    users: entries,
});

function select({ kubeconfig, context: wanted }: KubeconfigSource) {
    const isText = /\n|^\s*\{/.test(kubeconfig);
    const [document] = readYaml(isText ? kubeconfig : readTextFile(kubeconfig, "the kubeconfig"), "the kubeconfig");
    const config = parseArguments("the kubeconfig", file, document ?? {});
    if (!config.contexts?.length) throw new ConfirmedError("the kubeconfig has no contexts");
    const entry = (kind: "context" | "cluster" | "user", name: unknown) => {
        const all = config[`${kind}s`] ?? [];
        const found = all.find((one) => one.name === String(name))?.[kind];
        if (found && typeof found === "object") return found as Record<string, string | undefined>;
        throw new ConfirmedError(
            `the kubeconfig has no ${kind} "${String(name)}". It has: ${all.map((one) => one.name).join(", ") || "none"}`,
        );
    };
    const context = entry("context", wanted ?? (config["current-context"] || config.contexts[0]?.name));
    /** Given inline as `<key>-data`, or as a file. */
    const content = (from: Record<string, string | undefined>, key: string) => {
        const [inline, named] = [from[`${key}-data`], from[key]];
        if (inline) return Buffer.from(String(inline), "base64").toString();
        return named
            ? readTextFile(
                  path.resolve(isText ? "." : path.dirname(expandHome(kubeconfig)), String(named)),
                  `the kubeconfig's ${key}`,
              )
            : undefined;
    };
    return { cluster: () => entry("cluster", context.cluster), user: () => entry("user", context.user), content };
}

export function clusterOf(source: KubeconfigSource): {
    endpoint: string;
    caCertificates: string[];
    skipTlsVerify: boolean;
} {
    const { cluster, content } = select(source);
    const { server, "insecure-skip-tls-verify": insecure } = cluster();
    if (typeof server !== "string") throw new ConfirmedError("the kubeconfig's cluster has no server");
    const ca = content(cluster(), "certificate-authority");
    return { endpoint: server, caCertificates: ca ? [ca] : [], skipTlsVerify: String(insecure) === "true" };
}

export function loginOf(source: KubeconfigSource): { authType: string; attributes: Record<string, string> } {
    const { user, content } = select(source);
    const [certificate, key] = [content(user(), "client-certificate"), content(user(), "client-key")];
    const { username, password, token = content(user(), "tokenFile")?.trim() } = user();
    if (certificate && key)
        return {
            authType: "clientcertificate",
            attributes: { ClientCertificateData: certificate, ClientKeyData: key },
        };
    if (token) return { authType: "oauth2", attributes: { Token: String(token) } };
    if (username && password)
        return { authType: "userpass", attributes: { username: String(username), password: String(password) } };
    throw new ConfirmedError(
        "the kubeconfig's user has no client certificate, token or password. A controller cannot run a login plugin: " +
            "use the token of a service account",
    );
}

/** The rule that a given kubeconfig can be read. */
export function kubeconfigProblem(
    { kubeconfig, context }: Partial<KubeconfigSource>,
    read: (source: KubeconfigSource) => unknown,
): Problem | undefined {
    try {
        if (kubeconfig !== undefined) read({ kubeconfig, context });
        return undefined;
    } catch (error) {
        if (error instanceof ConfirmedError) return { property: "kubeconfig", reason: error.message };
        throw error;
    }
}
