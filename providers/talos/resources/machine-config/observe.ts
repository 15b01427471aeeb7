import { PassingError } from "../../../util/errors";
import type { Elsewhere } from "../../client/client";
import type { NodeApi } from "../../client/node-api";
import type { TalosClient } from "../../system";
import { etcdStateOf, membershipOf } from "../../cluster/etcd";
import { factsOf, goalOf } from "./goal";
import { ailmentOf, runsKubernetes } from "./health";
import type { MachineAttempt, Reading, Want } from "./shape";
import { FIRST_APPLY } from "./steps";

/** The address that a node had in maintenance may be another machine's by now. */
function elsewhere({ node, maintenanceAddress: address }: Want, attempt: MachineAttempt): Elsewhere | undefined {
    if (!address || address === node) return undefined;
    const { memo, notes, operation, resumed, done } = attempt;
    const isExpectedThere = notes.isResetting || ((operation === "create" || resumed) && !done.has(FIRST_APPLY));
    if (memo.hardwareId) return { address, isTheMachine: async (api) => (await api.hardwareId()) === memo.hardwareId };
    return isExpectedThere ? { address, isTheMachine: () => Promise.resolve(true) } : undefined;
}

export async function observe(client: TalosClient, want: Want, attempt: MachineAttempt): Promise<Reading | undefined> {
    if (attempt.operation !== "get") goalOf(want).secrets.forEach((secret) => attempt.conceal(secret));
    const found = await client.probe(want, (api) => read(api, want, attempt), elsewhere(want, attempt));
    if ("inMaintenanceAt" in found) {
        attempt.notes.inMaintenanceAt = found.inMaintenanceAt;
        return undefined;
    }
    if (attempt.operation !== "get") remember(found, want, attempt);
    return found;
}

async function read(api: NodeApi, want: Want, { operation, memo }: MachineAttempt): Promise<Reading> {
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
    if (operation === "delete" && seen.etcd === "healthy") seen.membership = await membershipOf(api);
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
