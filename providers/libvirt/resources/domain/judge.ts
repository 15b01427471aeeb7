/** The order in which a domain is brought to what is declared. */
import { randomUUID } from "node:crypto";
import type { Attempt } from "../../../core/definition";
import { act, failed, pending, settled, type Verdict } from "../../../core/verdict";
import { listSome } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { Code, unless } from "../../client/rpc/errors";
import { disksOf, macOf, nicsOf, sourceOf } from "../../guests/reading";
import { isBeingAdopted } from "../../identity/adoption";
import type { Xml } from "../../xml";
import { define, deviceLostBy, judgeDefinition, planFor } from "./definition";
import { deviceChanges, judgeChange, needingBoot, stepOf } from "./hotplug";
import { isSameDevice } from "./inherit";
import { waitsForAddress, type DomainWant } from "./inputs";
import { changesSinceBoot, judgeStart, noteBoot, outdatedLeases, stop } from "./power";
import { declaredReservations, judgeReservations, remember, reservationsFound } from "./reservations";
import type { Domain, Plan } from "./shape";

type Seen = Domain["seen"];

export function planOf(
    want: DomainWant,
    seen: Seen | undefined,
    { notes, memo, address }: Attempt<Domain>,
): Plan | undefined {
    const { sources } = notes;
    const uuid = seen?.handle.uuid ?? (notes.uuid ??= randomUUID());
    return (
        sources &&
        planFor({
            want,
            sources,
            uuid,
            address,
            defined: seen?.defined,
            live: seen?.live,
            adopted: !!seen && !!memo.adopted,
        })
    );
}

/** Nothing where an adopted domain leaves it open. */
export const shouldRun = (want: DomainWant, { memo }: Attempt<Domain>) =>
    want.running ?? (memo.adopted ? undefined : true);
export const shouldAutostart = (want: DomainWant, { memo }: Attempt<Domain>) =>
    want.autostart ?? (memo.adopted ? undefined : false);

/** All that the guest will get only at its next boot. */
export function awaitingBoot(plan: Plan, seen: Seen, attempt: Attempt<Domain>): string[] {
    const { defined, live } = seen;
    if (!live) return [];
    return [
        ...changesSinceBoot(plan, defined, live, attempt),
        ...needingBoot(deviceChanges(defined, live), attempt).map(stepOf),
        ...(changesBootDisk(defined, live) ? ["boot disk"] : []),
        ...outdatedLeases(plan.context.want, seen),
    ];
}

function changesBootDisk(defined: Xml, live: Xml): boolean {
    const booted = disksOf(live).find((disk) => disk.text("@device") === "disk");
    return (
        !!booted && !disksOf(defined).some((disk) => isSameDevice(disk, booted) && sourceOf(disk) === sourceOf(booted))
    );
}

export function judgeDomain(want: DomainWant, seen: Seen | undefined, attempt: Attempt<Domain>): Verdict<Libvirt> {
    const { memo, notes } = attempt;
    const isAdoption = !!seen && isBeingAdopted(seen.handle, attempt);
    if (isAdoption) memo.adopted = true;
    const plan = (notes.plan = planOf(want, seen, attempt));
    if (!plan) return failed(notes.missing ?? "its volumes could not be read");
    if (!seen) {
        delete memo.adopted;
        return want.memory
            ? define("define it", plan, attempt)
            : failed("there is none to adopt, and no memory to make one with");
    }
    const lost = isAdoption && deviceLostBy(plan, seen.defined);
    if (lost)
        return failed(`it has ${lost}, which the inputs would take away. Declare it as it is, or leave that list out`);

    noteBoot(seen, attempt);
    const running = shouldRun(want, attempt);
    const mayRestart = want.restart === "auto" && !isAdoption && !notes.started;
    if (seen.live && running !== false && want.restart !== "auto" && changesBootDisk(plan.edited, seen.live)) {
        return failed('its boot disk cannot change while it runs. Set restart: "auto", or stop it with running: false');
    }
    const preparing =
        judgeDefinition(plan, seen, attempt) ??
        judgeReservations(declaredReservations(want, seen.defined), seen.networks, attempt) ??
        judgeAutostart(shouldAutostart(want, attempt), seen);
    if (preparing) return preparing;
    const reservations = declaredReservations(want, seen.defined);
    memo.reservations = reservations.length > 0 ? reservations : undefined;

    if (running === false) return seen.live || seen.state === "unknown" ? stop(want, seen, attempt) : settled();
    const awaiting = awaitingBoot(plan, seen, attempt);
    if (seen.live && mayRestart && (awaiting.length > 0 || notes.restarting)) {
        notes.restarting = true;
        return stop(want, seen, attempt);
    }
    const starting = running || notes.restarting ? judgeStart(want, seen, attempt) : undefined;
    if (starting || !seen.live) return starting ?? settled();

    const changes = changesBootDisk(seen.defined, seen.live) ? [] : deviceChanges(seen.defined, seen.live);
    const stuck = needingBoot(changes, attempt);
    const next = changes.find((change) => !stuck.includes(change));
    if (next) return judgeChange(next, seen.handle, attempt);
    const waiting = judgeAddresses(want, seen, attempt);
    if (waiting) return waiting;
    if (awaiting.length > 0) {
        const remedy = want.restart === "auto" ? "" : ', or set restart: "auto"';
        attempt.warn(`these wait for its next boot: ${listSome(awaiting)}. Shut it down and start it${remedy}`);
    }
    return settled();
}

function judgeAutostart(wanted: boolean | undefined, { handle, autostart }: Seen): Verdict<Libvirt> | undefined {
    if ((wanted ?? autostart) === autostart) return undefined;
    return act("set autostart", (libvirt) =>
        libvirt.call(domains.setAutostart, { domain: handle, autostart: Number(wanted) }),
    );
}

/** Nothing once each interface that is waited for has an address. */
function judgeAddresses(want: DomainWant, seen: Seen, { notes }: Attempt<Domain>): Verdict<Libvirt> | undefined {
    for (const [at, mac] of nicsOf(seen.defined).map(macOf).entries()) {
        const found = seen.addresses.get(mac);
        // One that the running guest lacks has to wait for a boot.
        if (!waitsForAddress(want, at) || !found) continue;
        const reserved = want.interfaces?.[at]?.addresses ?? [];
        if (found.length === 0) {
            const advice =
                "Does the guest boot and ask for one? Outside a libvirt network, it needs qemu-guest-agent and guestAgent";
            const failures = notes.reported?.addresses.failures.map((failure) => ` (${failure})`).join("") ?? "";
            return pending(`it runs, but interface ${mac} has no address yet${failures}. ${advice}`);
        }
        if (notes.started && reserved.length > 0 && !reserved.some((address) => found.includes(address)))
            return pending(`interface ${mac} has ${found.join(", ")}, not the reserved ${reserved.join(", ")}`);
    }
    return undefined;
}

export function judgeDomainRemoval(want: DomainWant, seen: Seen, attempt: Attempt<Domain>): Verdict<Libvirt> {
    if (!attempt.memo.adopted) remember(reservationsFound(want, seen.defined, seen.networks), attempt.memo);
    // First, since a domain without a definition is gone as soon as it stops.
    const releasing = judgeReservations([], seen.networks, attempt);
    if (releasing) return releasing;
    if (seen.live || seen.state === "unknown") return stop(want, seen, attempt);
    const { managedSave, snapshots, checkpoints, nvram, keepNvram } = domains.Undefine;
    // A file that the user named may be a volume.
    const flags = managedSave | snapshots | checkpoints | (want.nvram ? keepNvram : nvram);
    return act("remove it", (libvirt) =>
        unless(Code.noDomain, libvirt.call(domains.undefine, { domain: seen.handle, flags })),
    );
}
