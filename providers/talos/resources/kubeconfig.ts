import { X509Certificate } from "node:crypto";
import type { Attempt, Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { adopt, field, type Comparison, type Stored } from "../../core/fields";
import { pending, settled } from "../../core/verdict";
import { codeOf, ConfirmedError, PassingError } from "../../util/errors";
import { stableAddress } from "../../util/stable";
import { MINUTE } from "../../util/time";
import * as z from "../../util/zod";
import type { NodeApi } from "../client/node-api";
import { Status } from "../client/status";
import { apiServerProblem, readKubeconfig, type AdminAccess } from "../cluster/kubernetes";
import { writeDocuments } from "../config/documents";
import { clusterEndpoint } from "../config/generate";
import { targetFields } from "../connection";
import { sampleBundle } from "../pki/generate";
import { talos, type TalosClient } from "../system";

const renewal: Comparison<object, Stored<AdminAccess>> = (_, __, { outputs }) =>
    outputs.clientCertificate && isDue(outputs.clientCertificate) ? "update" : "none";

export const kubeconfigInputs = field(
    z.strictObject({ ...targetFields, clusterEndpoint: clusterEndpoint.optional(), adopt }),
    { compare: renewal },
);

type Want = z.output<typeof kubeconfigInputs>;

interface KubeconfigShape extends Shape {
    want: Want;
    seen: { admin: AdminAccess; problem?: string };
    outputs: AdminAccess;
    client: TalosClient;
    /** Each request makes the node issue a new certificate, so one is kept for the whole operation. */
    notes: { admin: AdminAccess };
}

/** With a third of its life left, however long the cluster makes that. */
function isDue(clientCertificate: string): boolean {
    const { validFrom, validTo } = new X509Certificate(clientCertificate);
    return Date.parse(validTo) - Date.now() < (Date.parse(validTo) - Date.parse(validFrom)) / 3;
}

export const kubeconfig: Definition<KubeconfigShape> = {
    token: "talos:Kubeconfig",
    noun: "kubeconfig of",
    system: talos,
    inputs: kubeconfigInputs,

    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE },
    identity: { exclusive: false, key: ({ node }) => node, locate: (node) => ({ node }) },

    async observe(client, want, attempt) {
        const seen = await read(client, want, attempt);
        if (!seen) throw new PassingError("it is in maintenance, and has no config yet");
        return { ...seen, problem: await apiServerProblem(seen.admin) };
    },
    observeFor: { get: read, refresh: read },
    judge: (_, seen) => (seen && !seen.problem ? settled() : pending(seen?.problem ?? "there is none")),
    describe: (_, { admin }) => admin,

    sdk: {
        outputs: {
            kubeconfig: "secret",
            server: "plain",
            caCertificate: "plain",
            clientCertificate: "plain",
            clientKey: "secret",
            expiresAt: "plain",
        },
        sample({ node, clusterEndpoint: server = `https://${stableAddress(node)}:6443` }) {
            const { k8s, etcd: admin } = sampleBundle().certs;
            const file = {
                apiVersion: "v1",
                kind: "Config",
                clusters: [{ name: "talos", cluster: { server, "certificate-authority-data": k8s.crt } }],
                users: [
                    { name: "admin", user: { "client-certificate-data": admin.crt, "client-key-data": admin.key } },
                ],
                contexts: [{ name: "admin@talos", context: { cluster: "talos", user: "admin" } }],
                "current-context": "admin@talos",
            };
            return { admin: readKubeconfig(writeDocuments([file])) };
        },
    },
};

async function read(client: TalosClient, want: Want, attempt: Attempt<KubeconfigShape>) {
    const found = attempt.notes.admin ?? (await client.probe(want, (api) => fetchAdmin(api, want, attempt)));
    return "inMaintenanceAt" in found ? undefined : { admin: (attempt.notes.admin = found) };
}

/** The one in state for as long as it is good, so that nothing that uses it sees a change. */
async function fetchAdmin(api: NodeApi, want: Want, { before }: Attempt<KubeconfigShape>): Promise<AdminAccess> {
    const text = await api.kubeconfig().catch((error: unknown) => {
        if (codeOf(error) !== Status.UNIMPLEMENTED) throw error;
        throw new ConfirmedError("it is a worker. Only a control plane hands out a kubeconfig");
    });
    const fresh = readKubeconfig(text, want.clusterEndpoint);
    const kept =
        before?.outputs.kubeconfig === undefined ? fresh : readKubeconfig(before.outputs.kubeconfig, fresh.server);
    return kept.caCertificate === fresh.caCertificate && !isDue(kept.clientCertificate) ? kept : fresh;
}
