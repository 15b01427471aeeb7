import { PassingError } from "../../core/errors";
import type { NodeApi } from "../api/node-api";
import type { TalosClient } from "../system";
import { etcdStateOf, membershipOf } from "./etcd";
import { factsOf, goalOf } from "./goal";
import { ailmentOf, runsKubernetes } from "./health";
import type { MachineAttempt, Reading, Want } from "./shape";
import { FIRST_APPLY } from "./steps";

/** The address that a node had in maintenance may be another machine's by now, so it is looked at only when due. */
function maintenanceAddresses({ node, maintenanceAddress }: Want, attempt: MachineAttempt): string[] {
    if (!maintenanceAddress || maintenanceAddress === node) return [node];
    if (attempt.operation === "delete") return [node, maintenanceAddress];
    const isNew = attempt.operation === "create" || attempt.resumed;
    return isNew && !attempt.done.has(FIRST_APPLY) ? [maintenanceAddress, node] : [node];
}

export async function observe(client: TalosClient, want: Want, attempt: MachineAttempt): Promise<Reading | undefined> {
    if (attempt.operation !== "get") goalOf(want).secrets.forEach((secret) => attempt.conceal(secret));
    const found = await client.probe(want, (api) => read(api, want, attempt), maintenanceAddresses(want, attempt));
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
    if (!ailmentOf(seen)) memo.healthy = true;
    if (memo.awaitedKubernetes && runsKubernetes(seen, memo.awaitedKubernetes)) delete memo.awaitedKubernetes;
    if (installer && !schematic) memo.customInstaller ??= factsOf(seen, want).installer ?? installer;
    else delete memo.customInstaller;
}
