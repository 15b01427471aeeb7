/** What a reading leaves behind for later ones, in this run and the next. */
import { isDeepStrictEqual } from "node:util";
import { manifestsChanged } from "../../config/components";
import { readConfigOrNothing } from "../../config/documents";
import { isSameConfig } from "../../config/inspect";
import { digestOfArgument, wordsOf } from "./boot";
import { factsOf, goalOf, takesEffect } from "./goal";
import { ailmentOf, timeToShow } from "./health";
import type { MachineAttempt, Reading, Want } from "./shape";

const union = (...lists: (string[] | undefined)[]) => [...new Set(lists.flatMap((list) => list ?? []))];

export function remember(seen: Reading, want: Want, attempt: MachineAttempt): void {
    const { memo, notes, before } = attempt;
    const { installer, schematic } = goalOf(want);
    const hasMoved = before !== undefined && before.inputs.node !== want.node;
    memo.identity = hasMoved ? (memo.identity ?? seen.identity) : (seen.identity ?? memo.identity);
    memo.hardwareId = seen.hardwareId;
    if (installer && !schematic) memo.customInstaller ??= factsOf(seen, want).installer ?? installer;
    else delete memo.customInstaller;

    if (!ailmentOf(seen)) memo.healthy = true;
    const ready = seen.pods?.filter(({ state }) => state === "ready").map(({ name }) => name);
    if (ready?.length) memo.readyPods = union(memo.readyPods, ready).sort();
    const silent = seen.joining?.stale?.member.id;
    if (silent !== notes.silent?.id) notes.silent = silent ? { id: silent, since: attempt.elapsed } : undefined;
    // What is still there after an upgrade is one of the kernel's defaults.
    if (memo.retiredArgs && (notes.upgradedIn ?? seen.bootId) !== seen.bootId) memo.retiredArgs = [];
    if (notes.watchFor === undefined) noteChange(seen, want, attempt);
}

/** What follows from the edit, while it is still known what the config was. */
function noteChange(seen: Reading, want: Want, { memo, notes, before }: MachineAttempt): void {
    notes.awaitsReady = memo.awaitsReady;
    // A killed run may have applied the config already.
    const former = isSameConfig(seen.active, want.config) ? (before?.inputs.config ?? want.config) : seen.active;
    notes.watchFor = timeToShow(former, want.config, seen);
    const declared = before?.inputs.config ?? former;
    if (declared === want.config) return;

    const argumentsOf = (active: string) => wordsOf(factsOf({ active }, want).kernelArgs ?? []).map(digestOfArgument);
    const [was, is] = [argumentsOf(declared), argumentsOf(want.config)];
    if (!isDeepStrictEqual(was, is)) memo.retiredArgs = union(memo.retiredArgs, was).filter((one) => !is.includes(one));
    // Only a declared cluster is known to have an API server that can be reached from here.
    if (seen.etcd !== "healthy" || want.controlPlanes.length === 0 || !takesEffect(want) || want.force) return;
    const stale = manifestsChanged(readConfigOrNothing(declared), readConfigOrNothing(want.config));
    if (stale.length > 0) memo.staleManifests = union(memo.staleManifests, stale);
}
