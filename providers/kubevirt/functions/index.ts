import type { Query } from "../../core/catalog";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import type { Client } from "../client/client";
import { connection } from "../connection";
import { namespacedIdentityOf, sampleOf } from "../objects/managed";
import { CLAIM, DATA_VOLUME, VIRTUAL_MACHINE, type Kind, type Live } from "../objects/object";
import { readGuest, sampleGuest } from "../resources/virtual-machine";
import { system } from "../system";
import { describeGuest, runStrategyOf, type Guest } from "../workloads/guest";
import type { Claim, Volume } from "../workloads/volume-status";

export const lookup = z.strictObject({ name: z.string().min(1), namespace: z.string().min(1).optional(), connection });

type Lookup = z.output<typeof lookup>;

async function find(client: Client, kind: Kind, { name, namespace = client.session.target.namespace }: Lookup) {
    const object = await client.get({ ...kind, name, namespace });
    if (object) return object;
    if (!(await client.serves(kind)))
        throw new ConfirmedError(`the cluster does not serve ${kind.kind}. Install its CRD first`);
    throw new ConfirmedError(`there is no ${kind.kind} "${name}" in the namespace "${namespace}"`);
}

/** Annotations and the spec are left out: they can hold a clone token or cloud-init data. */
const summaryOf = (object: Live<unknown>) => ({
    ...namespacedIdentityOf(object),
    labels: object.metadata.labels ?? {},
});

const machineResult = (guest: Guest) => ({
    ...summaryOf(guest.object),
    runStrategy: runStrategyOf(guest.object.spec),
    ...describeGuest(guest),
});

const volumeResult = (volume: Volume, claim: Claim | undefined) => ({
    ...summaryOf(volume),
    phase: volume.status?.phase ?? "",
    progress: volume.status?.progress,
    capacity: claim?.status?.capacity?.storage,
});

export const getVirtualMachine: Query<Lookup, ReturnType<typeof machineResult>, Client> = {
    token: "kubevirt:getVirtualMachine",
    system,
    inputs: lookup,
    read: async (client, args) => machineResult(await readGuest(client, await find(client, VIRTUAL_MACHINE, args))),
    sample: ({ name, namespace }) =>
        machineResult(
            sampleGuest({ ...VIRTUAL_MACHINE, metadata: { name, namespace }, spec: { runStrategy: "Always" } }),
        ),
};

export const getDataVolume: Query<Lookup, ReturnType<typeof volumeResult>, Client> = {
    token: "kubevirt:getDataVolume",
    system,
    inputs: lookup,
    read: async (client, args) =>
        volumeResult(
            await find(client, DATA_VOLUME, args),
            await client.get({ ...CLAIM, name: args.name, namespace: args.namespace }),
        ),
    sample: ({ name, namespace }) =>
        volumeResult(
            sampleOf({ ...DATA_VOLUME, metadata: { name, namespace } }, { phase: "Succeeded", progress: "100.0%" }),
            sampleOf({ ...CLAIM, metadata: { name, namespace } }, { capacity: { storage: "10Gi" } }),
        ),
};
