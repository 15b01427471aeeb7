/** The admin's kubeconfig that a control plane hands out, and the API server that it leads to. */
import { ConfirmedError, messageOf } from "../../util/errors";
import { SECOND } from "../../util/time";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";
import { writeDocuments } from "../config/documents";
import { fromBase64, readCertificate, standardKeyPem } from "../pki/certificates";

const LONGEST_ANSWER = 5 * SECOND;

const first = <Item extends z.ZodType>(item: Item) => z.tuple([item], z.unknown());

const kubeconfigFile = z.looseObject({
    clusters: first(
        z.looseObject({ cluster: z.looseObject({ server: z.url(), "certificate-authority-data": z.string() }) }),
    ),
    users: first(
        z.looseObject({
            user: z.looseObject({ "client-certificate-data": z.string(), "client-key-data": z.string() }),
        }),
    ),
});

export interface AdminAccess {
    kubeconfig: string;
    server: string;
    /** These three are PEM. */
    caCertificate: string;
    clientCertificate: string;
    clientKey: string;
    expiresAt: string;
}

/** `server` takes the place of the kubeconfig's own. */
export function readKubeconfig(text: string, server?: string): AdminAccess {
    const [document] = readYaml(text, "the kubeconfig");
    const { data } = kubeconfigFile.safeParse(document);
    if (!data) throw new ConfirmedError("the node sent a kubeconfig without a server or a client certificate");
    const [{ cluster }, { user }] = [data.clusters[0], data.users[0]];
    const isRedirected = server !== undefined && server !== cluster.server;
    if (isRedirected) cluster.server = server;
    return {
        kubeconfig: isRedirected ? writeDocuments([data]) : text,
        server: cluster.server,
        caCertificate: fromBase64(cluster["certificate-authority-data"]),
        clientCertificate: fromBase64(user["client-certificate-data"]),
        clientKey: standardKeyPem(user["client-key-data"]),
        expiresAt: new Date(readCertificate(user["client-certificate-data"]).validTo).toISOString(),
    };
}

/** Why the API server does not serve this admin. Nothing if it does. */
export function apiServerProblem(admin: AdminAccess): Promise<string | undefined> {
    const { exchange } = require("../../util/http") as typeof import("../../util/http");
    const subject = `the API server at ${admin.server}`;
    return exchange(new URL(`${admin.server.replace(/\/$/, "")}/readyz`), {
        ca: admin.caCertificate,
        cert: admin.clientCertificate,
        key: admin.clientKey,
        agent: false,
        timeout: LONGEST_ANSWER,
        trustHint: "Check clusterEndpoint",
    }).then(
        ({ status }) => (status === 200 ? undefined : `${subject} is not ready (HTTP ${status})`),
        (error: unknown) => `${subject} does not answer: ${messageOf(error)}`,
    );
}
