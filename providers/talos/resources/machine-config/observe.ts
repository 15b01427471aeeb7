import type { Observe } from "../../../core/definition";
import { PassingError } from "../../../util/errors";
import type { Elsewhere } from "../../client/client";
import type { NodeApi } from "../../client/node-api";
import { etcdStateOf, membershipOf } from "../../cluster/etcd";
import type { TalosClient } from "../../system";
import { factsOf, goalOf } from "./goal";
import { ailmentOf, runsKubernetes } from "./health";
import type { MachineAttempt, MachineShape, Reading, Want } from "./shape";
import { FIRST_APPLY } from "./steps";

/** The address that a node had in maintenance may be another machine's by now. */
function elsewhere({ node, maintenanceAddress: address }: Want, attempt: MachineAttempt): Elsewhere | undefined {
    if (!address || address === node) return undefined;
    const { memo, notes, before, resumed, done } = attempt;
    const isExpectedThere = notes.isResetting || ((!before || resumed) && !done.has(FIRST_APPLY));
    if (memo.hardwareId) return { address, isTheMachine: async (api) => (await api.hardwareId()) === memo.hardwareId };
    return isExpectedThere ? { address, isTheMachine: () => Promise.resolve(true) } : undefined;
}

async function probe(client: TalosClient, want: Want, attempt: MachineAttempt, reader: typeof read) {
    const found = await client.probe(want, (api) => reader(api, want, attempt), elsewhere(want, attempt));
    if (!("inMaintenanceAt" in found)) return found;
    attempt.notes.inMaintenanceAt = found.inMaintenanceAt;
    return undefined;
}

/** For a node whose config is not declared. */
export const lookUp: Observe<MachineShape> = (client, want, attempt) => probe(client, want, attempt, read);

export async function observe(client: TalosClient, want: Want, attempt: MachineAttempt, reader = read) {
    goalOf(want).secrets.forEach((secret) => attempt.conceal(secret));
    const seen = await probe(client, want, attempt, reader);
    if (seen) remember(seen, want, attempt);
    return seen;
}

export const observeWithMembers: Observe<MachineShape> = (client, want, attempt) =>
    observe(client, want, attempt, async (api) => {
        const seen = await read(api, want, attempt);
        return seen.etcd === "healthy" ? { ...seen, membership: await membershipOf(api) } : seen;
    });

async function read(api: NodeApi, want: Want, { memo }: MachineAttempt): Promise<Reading> {
    const bootId = await api.bootId();
    const [status, identity, version, schematic, active, saved] = await Promise.all([
        api.status(),
        api.identity(),
        api.version(),
        api.schematic(),
        api.config("active"),
        api.config("saved"),
    ]);
    if (active === undefined) throw new PassingError("it has not yet loaded its config");
    const seen: Reading = { ...status, identity, bootId, version, schematic, active, saved, etcd: undefined };
    if (want.maintenanceAddress) seen.hardwareId = await api.hardwareId();
    if (!(factsOf(seen, want).isControlPlane ?? goalOf(want).isControlPlane)) return seen;
    seen.etcd = await etcdStateOf(api);

    if (memo.awaitedKubernetes) seen.readyImages = await api.readyImages();
    return seen;
}

function remember(seen: Reading, want: Want, { memo, before }: MachineAttempt): void {
    const { installer, schematic } = goalOf(want);
    const hasMoved = before !== undefined && before.inputs.node !== want.node;
    memo.identity = hasMoved ? (memo.identity ?? seen.identity) : (seen.identity ?? memo.identity);
    memo.hardwareId = seen.hardwareId;
    if (!ailmentOf(seen)) memo.healthy = true;
    if (memo.awaitedKubernetes && runsKubernetes(seen, memo.awaitedKubernetes)) delete memo.awaitedKubernetes;
    if (installer && !schematic) memo.customInstaller ??= factsOf(seen, want).installer ?? installer;
    else delete memo.customInstaller;
}
