/** A Kubernetes cloud and its credential, from a kubeconfig. */
import { secret } from "../../core/fields";
import { ConfirmedError } from "../../util/errors";
import {
    authorityOf,
    clientCertificateOf,
    contextIn,
    isKubeconfigText,
    parseKubeconfig,
    readKubeconfigFile,
} from "../../util/kubeconfig";
import type { Problem } from "../../util/parse";
import { readTextFile } from "../../util/text";
import * as z from "../../util/zod";

export const kubeconfigInputs = { kubeconfig: secret(z.string().min(1)).optional(), context: z.string().optional() };

export interface KubeconfigSource {
    /** A path, or the text. */
    kubeconfig: string;
    context?: string;
}

function select({ kubeconfig, context }: KubeconfigSource) {
    const config = isKubeconfigText(kubeconfig)
        ? parseKubeconfig(kubeconfig, "the kubeconfig", ".")
        : readKubeconfigFile(kubeconfig);
    return contextIn([config], context ?? (config["current-context"] || config.contexts[0]?.name));
}

export function clusterOf(source: KubeconfigSource): {
    endpoint: string;
    caCertificates: string[];
    skipTlsVerify: boolean;
} {
    const cluster = select(source).cluster();
    const ca = authorityOf(cluster);
    return {
        endpoint: cluster.server,
        caCertificates: ca ? [ca] : [],
        skipTlsVerify: !!cluster["insecure-skip-tls-verify"],
    };
}

export function loginOf(source: KubeconfigSource): { authType: string; attributes: Record<string, string> } {
    const user = select(source).user();
    const { cert: certificate, key } = clientCertificateOf(user);
    const { username, password, tokenFile, token = tokenFile && readTextFile(tokenFile, "tokenFile").trim() } = user;
    if (certificate && key)
        return {
            authType: "clientcertificate",
            attributes: { ClientCertificateData: certificate, ClientKeyData: key },
        };
    if (token) return { authType: "oauth2", attributes: { Token: token } };
    if (username && password) return { authType: "userpass", attributes: { username, password } };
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
