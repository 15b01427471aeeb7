/** What the writes to a node share. */
import { MINUTE } from "../../../util/time";
import { isUp } from "../../client/machine-status";
import type { NodeApi } from "../../client/node-api";
import { saveSnapshot } from "../../cluster/snapshot";
import { controlPlaneLock } from "./goal";
import { isReady } from "./health";
import type { MachineAttempt, MachineView, Reading, Want } from "./shape";

/** A change of these leads to another machine, which may need any write. */
export const ADDRESSES = ["node", "maintenanceAddress"];

export const lockFor = (want: Want, seen: Reading) => (seen.etcd ? controlPlaneLock(want) : undefined);

/** A member that is down already costs the quorum nothing more. */
export const guardsQuorum = (want: Want, seen: Reading) => seen.etcd === "healthy" && !want.force;

export function expectReadyAgain(seen: Reading, { memo, notes }: MachineAttempt): void {
    if (isReady(seen)) memo.awaitsReady = notes.awaitsReady = true;
}

export function expectReboot({ bootId }: Reading, { notes, elapsed }: MachineAttempt): void {
    notes.ending = { bootId, askedAt: elapsed };
}

/** A busy node accepts an upgrade or a reset, and does nothing. One that acts on it changes its stage at once. */
export function isAboutToReboot(seen: Reading, { notes: { ending }, elapsed }: MachineView): boolean {
    return ending?.bootId === seen.bootId && (!isUp(seen) || elapsed - ending.askedAt < MINUTE);
}

/** Once in an operation, if the inputs ask for it. `api` is that of a healthy member. */
export async function snapshotFirst(api: NodeApi, { etcdSnapshots }: Want, attempt: MachineAttempt): Promise<void> {
    if (etcdSnapshots === undefined || attempt.notes.hasSnapshot) return;
    attempt.progress(`saved etcd to ${await saveSnapshot(api, etcdSnapshots)}`);
    attempt.notes.hasSnapshot = true;
}

export function passOn({ warnings }: { warnings: string[] }, attempt: MachineAttempt): void {
    for (const warning of warnings) attempt.warn(warning);
}
