/** The admin's kubeconfig that a control plane hands out, and the API server that it leads to. */
import type * as Https from "node:https";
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
    const { get } = require("node:https") as typeof Https;
    const options = { ca: admin.caCertificate, cert: admin.clientCertificate, key: admin.clientKey, agent: false };
    return new Promise((resolve) => {
        const complain = (problem: string) => resolve(`the API server at ${admin.server} ${problem}`);
        const url = `${admin.server.replace(/\/$/, "")}/readyz`;
        get(url, { ...options, signal: AbortSignal.timeout(LONGEST_ANSWER) }, (response) => {
            response.destroy();
            if (response.statusCode === 200) resolve(undefined);
            else complain(`is not ready (HTTP ${response.statusCode})`);
        }).on("error", (error) => complain(`does not answer: ${messageOf(error)}`));
    });
}
