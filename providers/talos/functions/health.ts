/** The checks of `talosctl health`, run by a control plane. */
import { lookup } from "node:dns/promises";
import type { Query } from "../../core/catalog";
import { codeOf, ConfirmedError, messageOf } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { parseDuration } from "../../util/time";
import * as z from "../../util/zod";
import { address, splitAddress } from "../client/address";
import type { ClusterNodes, NodeApi } from "../client/node-api";
import { Status } from "../client/status";
import { hostOf } from "../cluster/etcd";
import { targetFields } from "../connection";
import { talos, type TalosClient } from "../system";

export const healthInputs = z.strictObject({
    ...targetFields,
    controlPlanes: z.array(address).default([]),
    workers: z.array(address).default([]),
    kubernetes: z.boolean().default(true),
    timeout: parsedWith(z.string(), (text) => {
        if (parseDuration(text) > 0) return text;
        throw new ConfirmedError('must be more than zero, like "5m"');
    }).default("30s"),
});

type Args = z.output<typeof healthInputs>;

interface Health {
    healthy: boolean;
    problem?: string;
}

/** All that follow it are Kubernetes's. */
const LAST_OF_TALOS = "waiting for all nodes to finish boot sequence: OK";

export const health: Query<Args, Health, TalosClient> = {
    token: "talos:getHealth",
    system: talos,
    inputs: healthInputs,
    waitsFor: ({ timeout }) => parseDuration(timeout),
    read: (client, args) => client.visit(args, (api) => check(api, args)),
    sample: () => ({ healthy: true }),
};

async function check(api: NodeApi, args: Args): Promise<Health> {
    // The final status says only that time is up. So may the last line, if it came in the midst of a check.
    let problem: string | undefined;
    const hear = (line: string) => {
        const isCutShort = /deadline ?exceeded/i.test(line) && problem?.startsWith(line.split(":")[0] ?? "");
        if (!isCutShort || problem?.endsWith("...")) problem = line;
        return !args.kubernetes && line === LAST_OF_TALOS ? "enough" : undefined;
    };
    try {
        await api.checkHealth(await nodesOf(api, args), parseDuration(args.timeout), hear);
        return { healthy: true };
    } catch (error) {
        if (codeOf(error) === Status.UNIMPLEMENTED)
            throw new ConfirmedError(`${args.node} is a worker. Ask a control plane`);
        if (codeOf(error) !== Status.UNKNOWN && codeOf(error) !== Status.DEADLINE_EXCEEDED) throw error;
        return { healthy: false, problem: problem?.startsWith("waiting for") ? problem : messageOf(error) };
    }
}

/** Talos takes IP addresses alone, and takes a list that is left out beside the other for an empty one. */
async function nodesOf(api: NodeApi, { controlPlanes, workers }: Args): Promise<ClusterNodes> {
    const [controlPlaneNodes, workerNodes] = [await addressesOf(controlPlanes), await addressesOf(workers)];
    if (controlPlanes.length > 0 === workers.length > 0) return { controlPlaneNodes, workerNodes };
    if (workers.length > 0) return { controlPlaneNodes: (await api.etcdMembers()).map(hostOf), workerNodes };
    type Member = { machineType: string; addresses: string[] };
    const discovered = await api.resources.specs<Member>("cluster", "Members.cluster");
    const others = discovered.filter(({ machineType }) => machineType === "worker");
    return { controlPlaneNodes, workerNodes: others.flatMap(({ addresses }) => addresses[0] ?? []) };
}

function addressesOf(nodes: string[]): Promise<string[]> {
    const resolve = (host: string) =>
        lookup(host).then(
            ({ address }) => address,
            (error: unknown) => Promise.reject(new ConfirmedError(`cannot find ${host}: ${messageOf(error)}`)),
        );
    return Promise.all(nodes.map((node) => resolve(splitAddress(node).host)));
}
