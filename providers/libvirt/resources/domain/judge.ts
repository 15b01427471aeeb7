/** The order in which a domain is brought to what is declared. */
import type { View } from "../../../core/attempt";
import { discards } from "../../../core/harm";
import { act, failed, pending, remembering, settled, warning, type Verdict } from "../../../core/verdict";
import { listSome } from "../../../util/values";
import * as domains from "../../client/rpc/domains";
import { Code, unless } from "../../client/rpc/errors";
import { masked } from "../../first-boot/masking";
import { disksOf, macOf, nicsOf, sourceOf } from "../../guests/reading";
import { consoleInWords, namingHint } from "../../guests/symptoms";
import { isBeingAdopted, newUuid } from "../../identity/adoption";
import type { Xml } from "../../xml";
import { define, judgeDefinition, newlyWritten, planFor } from "./definition";
import { describeDevice, devicesLostBy, harmsOfDefining, RESTART, SHUTDOWN } from "./harms";
import { deviceChanges, judgeChange, needingBoot, stepOf } from "./hotplug";
import { isSameDevice } from "./inherit";
import { waitsForAddress, type DomainWant } from "./inputs";
import {
    awaitsNewInstance,
    bootOf,
    changesSinceBoot,
    instanceOf,
    judgeStart,
    needsSecondBoot,
    outdatedLeases,
    stop,
    stopToRestart,
} from "./power";
import {
    declaredReservations,
    judgeReservations,
    reservationsFound,
    reservationsGivenUp,
    unionOf,
} from "./reservations";
import type { Domain, Plan } from "./shape";
import { declaredPaths, overlaysOf } from "./snapshots";

type Seen = Domain["seen"];

/** Making a plan is most of a verdict's work, and each of `drift`, `judge` and `describe` needs it. */
const plans = new WeakMap<Seen, Plan>();

export function planOf(want: DomainWant, seen: Seen | undefined, view: View<Domain>): Plan | undefined {
    const { sources } = view.notes;
    if (!sources) return undefined;
    const adopted = !!seen && !!view.memo.adopted;
    const known = seen && plans.get(seen);
    if (known?.context.want === want && known.context.adopted === adopted) return known;
    const uuid = seen?.handle.uuid ?? newUuid(view);
    const plan = planFor({
        want,
        sources,
        uuid,
        address: view.address,
        defined: seen?.defined,
        live: seen?.live,
        adopted,
        overlays: overlaysOf(want, sources, seen?.chains, view),
    });
    if (seen) plans.set(seen, plan);
    return plan;
}

/** Nothing where an adopted domain leaves it open. */
export const shouldRun = (want: DomainWant, { memo }: View<Domain>) =>
    want.running ?? (memo.adopted ? undefined : true);
export const shouldAutostart = (want: DomainWant, { memo }: View<Domain>) =>
    want.autostart ?? (memo.adopted ? undefined : false);

/** All that the guest will get only at its next boot. */
export function awaitingBoot(plan: Plan, seen: Seen, view: View<Domain>): string[] {
    const { defined, live } = seen;
    if (!live) return [];
    return [
        ...changesSinceBoot(plan, defined, live, view),
        ...needingBoot(deviceChanges(defined, live), view).map(stepOf),
        ...(changesBootDisk(defined, live) ? ["boot disk"] : []),
        ...outdatedLeases(plan.context.want, seen),
        ...awaitsNewInstance(plan.context.want, view),
    ];
}

export function changesBootDisk(defined: Xml, live: Xml): boolean {
    const booted = disksOf(live).find((disk) => disk.text("@device") === "disk");
    return (
        !!booted && !disksOf(defined).some((disk) => isSameDevice(disk, booted) && sourceOf(disk) === sourceOf(booted))
    );
}

export function judgeDomain(want: DomainWant, seen: Seen | undefined, earlier: View<Domain>): Verdict<Domain> {
    const isAdoption = !!seen && isBeingAdopted(seen.handle, earlier);
    const adopted = seen && (isAdoption || earlier.memo.adopted);
    const knowing = (learnt: Partial<Domain["memo"]>) => ({ ...earlier, memo: { ...earlier.memo, ...learnt } });
    const plan = planOf(want, seen, knowing({ adopted }));
    if (!plan) return remembering({ adopted }, failed(earlier.notes.missing ?? "its volumes could not be read"));
    if (!seen) {
        const none = failed("there is none to adopt, and no memory to make one with");
        return remembering({ adopted }, want.memory ? define("define it", plan, earlier) : none);
    }
    const [lost] = isAdoption ? devicesLostBy(plan, seen.defined) : [];
    if (lost)
        return failed(
            `it has ${describeDevice(lost)}, which the inputs would remove. Declare it as it is, or leave that list out`,
        );

    const written = newlyWritten(plan, seen, earlier);
    const learnt = {
        adopted,
        boot: bootOf(seen, earlier),
        instance: instanceOf(want, seen, earlier),
        ...(written && { written }),
    };
    const rewritten =
        written?.rewritten && `libvirt rewrote or dropped ${listSome(written.rewritten)}. See \`virsh dumpxml\``;
    return remembering(learnt, warning(rewritten, judgeSetUp(plan, seen, knowing(learnt), isAdoption)));
}

/** All that holds whether the guest runs or not. */
function judgeSetUp(plan: Plan, seen: Seen, view: View<Domain>, isAdoption: boolean): Verdict<Domain> {
    const { want } = plan.context;
    if (
        seen.live &&
        shouldRun(want, view) !== false &&
        want.restart !== "auto" &&
        changesBootDisk(plan.edited, seen.live)
    ) {
        return failed('its boot disk cannot change while it runs. Set restart: "auto", or stop it with running: false');
    }
    const defining = judgeDefinition(plan, seen, view);
    if (defining?.marksOnly && isAdoption) {
        // The mark comes last, so that an exact adoption is refused before it is written.
        const rest = judgeDefined(plan, seen, view, isAdoption);
        return rest.kind === "act" || rest.kind === "failed" ? rest : defining;
    }
    if (defining) {
        const restarts = seen.live && want.restart === "auto" && !isAdoption && view.allows(RESTART);
        const stops = seen.live && want.running === false;
        return {
            ...defining,
            ahead: [...harmsOfDefining(plan, seen.defined, view), ...(stops ? [SHUTDOWN] : restarts ? [RESTART] : [])],
        };
    }
    return judgeDefined(plan, seen, view, isAdoption);
}

function judgeDefined(plan: Plan, seen: Seen, view: View<Domain>, isAdoption: boolean): Verdict<Domain> {
    const { want } = plan.context;
    const reservations = declaredReservations(want, seen.defined);
    return remembering(
        { disks: declaredPaths(want, plan.context.sources) },
        judgeReservations(reservations, seen.networks, view.memo.reservations, () => reservationsGivenUp(view)) ??
            judgeAutostart(shouldAutostart(want, view), seen) ??
            remembering(
                { reservations: reservations.length > 0 ? reservations : undefined },
                judgeRun(plan, seen, view, isAdoption),
            ),
    );
}

function judgeRun(plan: Plan, seen: Seen, view: View<Domain>, isAdoption: boolean): Verdict<Domain> {
    const [{ want }, { notes }] = [plan.context, view];
    const running = shouldRun(want, view);
    const done = remembering<Domain>({ restarting: undefined }, settled());
    if (running === false) return seen.live || seen.state === "unknown" ? stop(want, seen, view, SHUTDOWN) : done;
    const awaiting = awaitingBoot(plan, seen, view);
    const needsRestart = notes.started ? needsSecondBoot(want, seen, view) : awaiting.length > 0 || notes.restarting;
    if (seen.live && needsRestart && want.restart === "auto" && !isAdoption && view.allows(RESTART))
        return stopToRestart(want, seen, view);
    const starting = running || view.memo.restarting ? judgeStart(want, seen, view) : undefined;
    if (starting || !seen.live) return starting ?? settled();

    const changes = changesBootDisk(seen.defined, seen.live) ? [] : deviceChanges(seen.defined, seen.live);
    const stuck = needingBoot(changes, view);
    const next = changes.find((change) => !stuck.includes(change));
    if (next) return judgeChange(next, seen, view);

    const remedy = want.restart === "auto" ? "" : ', or set restart: "auto"';
    const later =
        awaiting.length > 0 &&
        `these wait for its next boot: ${listSome(awaiting)}. Shut it down and start it${remedy}`;
    return judgeAddresses(want, seen, view) ?? warning(later, done);
}

function judgeAutostart(wanted: boolean | undefined, { handle, autostart }: Seen): Verdict<Domain> | undefined {
    if ((wanted ?? autostart) === autostart) return undefined;
    return act("set autostart", (libvirt) =>
        libvirt.call(domains.setAutostart, { domain: handle, autostart: Number(wanted) }),
    );
}

/** Nothing once each interface that is waited for has an address. */
function judgeAddresses(want: DomainWant, seen: Seen, view: View<Domain>): Verdict<Domain> | undefined {
    const { notes } = view;
    for (const [at, mac] of nicsOf(seen.defined).map(macOf).entries()) {
        const found = seen.addresses.get(mac);
        // One that the running guest lacks has to wait for a boot.
        if (!waitsForAddress(want, at) || !found) continue;
        const reserved = want.interfaces?.[at]?.addresses ?? [];
        if (found.length === 0) {
            const cause = notes.symptoms?.cause ? `. Likely cause: ${notes.symptoms.cause}` : "";
            const evidence = () => whyNoAddress(want, seen, at, view);
            return pending(`it runs, but interface ${mac} has no address yet${cause}`, { evidence });
        }
        if (notes.started && reserved.length > 0 && !reserved.some((address) => found.includes(address)))
            return pending(`interface ${mac} has ${found.join(", ")}, not the reserved ${reserved.join(", ")}`);
    }
    return undefined;
}

function whyNoAddress(want: DomainWant, { live }: Seen, at: number, view: View<Domain>): string {
    const { symptoms, reported } = view.notes;
    const hasLeases = !!nicsOf(live)[at]?.text("source/@network") && ["any", "lease"].includes(want.addressSource);
    const naming = ["its network config names an interface that does not exist", live && namingHint(live)];
    const causes = [
        "it does not boot, or asks for no address",
        naming.filter(Boolean).join(". "),
        ...(hasLeases
            ? []
            : ["it does not run qemu-guest-agent, or lacks guestAgent", ...(reported?.addresses.failures ?? [])]),
    ];
    const listed = symptoms?.cause ? [] : ["Likely causes:", ...causes.map((cause) => `  - ${cause}`)];
    return [...listed, consoleInWords(live, masked(symptoms?.console ?? "", view))].join("\n");
}

export function judgeDomainRemoval(want: DomainWant, seen: Seen, view: View<Domain>): Verdict<Domain> {
    const found = view.memo.adopted ? [] : reservationsFound(want, seen.defined, seen.networks);
    // First, since a domain without a definition is gone as soon as it stops.
    const releasing = judgeReservations([], seen.networks, unionOf(view.memo.reservations, found));
    if (releasing) return remembering({ reservations: unionOf(view.memo.reservations, found) }, releasing);
    if (seen.live || seen.state === "unknown") return stop(want, seen, view, SHUTDOWN);
    const { managedSave, snapshots, checkpoints, nvram, keepNvram } = domains.Undefine;
    // A file that the user named may be a volume.
    const flags = managedSave | snapshots | checkpoints | (want.nvram ? keepNvram : nvram);
    return act(
        "remove it",
        (libvirt) => unless(Code.noDomain, libvirt.call(domains.undefine, { domain: seen.handle, flags })),
        { harm: discards("remove its definition, NVRAM, saved state and list of snapshots") },
    );
}
