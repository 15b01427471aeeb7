import { X509Certificate } from "node:crypto";
import type { Attempt, Definition, Shape } from "../../core/definition";
import { codeOf, ConfirmedError, PassingError } from "../../util/errors";
import { stableAddress } from "../../util/stable";
import { MINUTE } from "../../util/time";
import { pending, settled } from "../../core/verdict";
import * as z from "../../util/zod";
import type { NodeApi } from "../client/node-api";
import { Status } from "../client/status";
import { writeDocuments } from "../config/documents";
import { clusterEndpoint } from "../config/generate";
import { apiServerProblem, readKubeconfig, type AdminAccess } from "../cluster/kubernetes";
import { sampleBundle } from "../pki/generate";
import { talos, targetFields, type TalosClient } from "../system";

export const kubeconfigInputs = z.strictObject({ ...targetFields, clusterEndpoint: clusterEndpoint.optional() });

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
    changes: {
        expiresAt: (_, __, { outputs }) =>
            outputs.clientCertificate && isDue(outputs.clientCertificate) ? "update" : "none",
    },
    outputs: {
        kubeconfig: "secret",
        server: "plain",
        caCertificate: "plain",
        clientCertificate: "plain",
        clientKey: "secret",
        expiresAt: "plain",
    },
    exclusive: false,
    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE },

    key: ({ node }) => node,
    locate: (node) => ({ node }),
    ownership: () => "ours",
    leftOnDelete: () => true,

    async observe(client, want, attempt) {
        const isWriting = attempt.operation === "create" || attempt.operation === "update";
        const found = attempt.notes.admin ?? (await client.probe(want, (api) => fetchAdmin(api, want, attempt)));
        if ("inMaintenanceAt" in found) {
            if (isWriting) throw new PassingError("it is in maintenance, and has no config yet");
            return undefined;
        }
        attempt.notes.admin = found;
        return { admin: found, problem: isWriting ? await apiServerProblem(found) : undefined };
    },

    judge: (_, seen) => (seen && !seen.problem ? settled() : pending(seen?.problem ?? "there is none")),
    judgeRemoval: () => settled(),
    drift: () => ({}),
    describe: (_, { admin }) => admin,

    sample({ node, clusterEndpoint: server = `https://${stableAddress(node)}:6443` }) {
        const { k8s, etcd: admin } = sampleBundle().certs;
        const file = {
            apiVersion: "v1",
            kind: "Config",
            clusters: [{ name: "talos", cluster: { server, "certificate-authority-data": k8s.crt } }],
            users: [{ name: "admin", user: { "client-certificate-data": admin.crt, "client-key-data": admin.key } }],
            contexts: [{ name: "admin@talos", context: { cluster: "talos", user: "admin" } }],
            "current-context": "admin@talos",
        };
        return { admin: readKubeconfig(writeDocuments([file])) };
    },
};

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
