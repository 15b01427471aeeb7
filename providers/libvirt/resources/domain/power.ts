/** Starting, stopping and restarting. */
import type { View } from "../../../core/attempt";
import type { Harm } from "../../../core/harm";
import { act, failed, pending, type Act, type Verdict } from "../../../core/verdict";
import { ConfirmedError } from "../../../util/errors";
import { stableHex } from "../../../util/stable";
import { parseDuration, SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { Code, LibvirtError, unless } from "../../client/rpc/errors";
import { leasedAddresses, noteStaleLeases } from "../../guests/addresses";
import { recordConsole } from "../../guests/console";
import { macOf, nicsOf, type DomainReading } from "../../guests/reading";
import { isV6 } from "../../networks/ip";
import type { Xml } from "../../xml";
import { differences, remove, serialize, without } from "../../xml/tree";
import { stampOf } from "./definition";
import { RESTART } from "./harms";
import { devicesOf } from "./inherit";
import { waitsForAnyAddress, type DomainWant } from "./inputs";
import type { Boot, Domain, Plan } from "./shape";

const CHANGED_LIVE = ["metadata", "description", "title", "devices/disk", "devices/interface", "devices/controller"];

/** Steps are counted and timed by their names. */
const named = (step: string, { notes }: View<Domain>) => (notes.isSecondBoot ? `${step} again` : step);

export function stop(
    { shutdownTimeout }: DomainWant,
    seen: DomainReading,
    view: View<Domain>,
    harm?: Harm,
): Act<Domain> {
    const limit = parseDuration(shutdownTimeout);
    // It may have stopped by itself since it was read.
    const send = (procedure: typeof domains.shutDown) => (libvirt: Libvirt) =>
        unless([Code.invalidOperation, Code.noDomain], libvirt.call(procedure, seen.handle));
    const listens = ["running", "stopping", "unknown"].includes(seen.state);
    // A request in early boot is lost, so it is repeated.
    const asking = named("shut it down", view);
    if (listens && view.done.since(asking) < limit)
        return act(asking, send(domains.shutDown), { harm, maxRuns: Infinity, repeatAfter: SECOND });
    return act(
        named("force it off", view),
        (libvirt, attempt) => {
            if (listens && limit > 0) attempt.warn(`it did not shut down within ${shutdownTimeout}, and is forced off`);
            return send(domains.forceOff)(libvirt);
        },
        { harm },
    );
}

/** The first half of a restart. Once it has been asked for, the guest is started again whatever else is declared. */
export function stopToRestart(want: DomainWant, seen: DomainReading, view: View<Domain>): Act<Domain> {
    const isSecondBoot = view.notes.isSecondBoot ?? view.notes.started;
    const stopping = stop(want, seen, { ...view, notes: { ...view.notes, isSecondBoot } }, RESTART);
    return {
        ...stopping,
        run(libvirt, attempt) {
            attempt.memo.restarting = true;
            Object.assign(attempt.notes, { restarting: true, started: undefined, isSecondBoot });
            return stopping.run(libvirt, attempt);
        },
    };
}

/** Nothing once it runs. */
export function judgeStart(want: DomainWant, seen: Domain["seen"], view: View<Domain>): Verdict<Domain> | undefined {
    const { handle, state, reason } = seen;
    if (state === "unknown" || state === "stopping") return pending("it is starting or stopping");
    if (state === "paused" && (reason === domains.PausedBy.user || view.notes.isRestored))
        return act("resume it", (libvirt) => libvirt.call(domains.resume, handle));
    if (state === "paused" && reason === domains.PausedBy.ioError)
        return failed("it is paused after a disk error. Is its pool full? Fix that, then run `virsh resume`");
    if (state === "paused") return pending("it is paused");
    if (state !== "stopped" && state !== "crashed") return undefined;
    if (view.done.has(named("start it", view))) {
        const advice = `See its console, and /var/log/libvirt/qemu/${want.name}.log on the host`;
        return failed(`it started, but then ${state}. ${advice}`, { grace: SECOND });
    }
    if (state === "crashed") return stop(want, seen, view);
    return act(named("start it", view), async (libvirt, { notes }) => {
        await noteStaleLeases(libvirt, seen, seen.networks);
        Object.assign(notes, { started: true, isRestored: seen.isSaved });
        const started = await libvirt.call(domains.start, { domain: handle, flags: 0 }).catch(explainStart);
        if (waitsForAnyAddress(want)) recordConsole(libvirt, started);
    });
}

function explainStart(error: unknown): never {
    if (!(error instanceof LibvirtError) || !/virJSONValue|invalid UTF-8 sequence/.test(error.message)) throw error;
    throw new ConfirmedError(
        `${error.message}. Outside a UTF-8 locale, libvirt cuts a name after 20 bytes, even within a letter. ` +
            "Change the name, or give the daemon a UTF-8 locale",
    );
}

function digestOf(defined: Xml): string {
    const fixed = without(defined, ...CHANGED_LIVE);
    for (const device of devicesOf(fixed)) {
        device.all("address").forEach(remove);
        if (device.text("@passwd")) device.node.setAttribute("passwd", "set");
    }
    return stableHex(serialize(fixed).replace(/>\s+</g, "><"), 16);
}

const runOf = (live: Xml | undefined) => `${live?.text("@id")} ${stampOf(live) ?? ""}`;

/** The definition that a running guest booted from. It can be told only until the definition is changed. */
export function bootOf({ live, defined }: DomainReading, { memo }: View<Domain>): Boot | undefined {
    const id = runOf(live);
    if (memo.boot?.id === id) return memo.boot;
    return live && stampOf(live) === stampOf(defined) ? { id, digest: digestOf(defined) } : undefined;
}

/** cloud-init reads its `instance-id` at boot. A run that is first seen in an update began with the one before it. */
export function instanceOf(want: DomainWant, { live }: DomainReading, { memo, notes, before }: View<Domain>) {
    const run = runOf(live);
    const id = (notes.started && !notes.isRestored ? undefined : before?.inputs.instanceId) ?? want.instanceId;
    if (memo.instance?.run === run) return memo.instance;
    return live && id ? { run, id } : undefined;
}

export const awaitsNewInstance = ({ instanceId }: DomainWant, { memo }: View<Domain>): string[] =>
    instanceId && memo.instance && memo.instance.id !== instanceId ? ["instance-id"] : [];

/** The part of a document that takes a boot, and that a running guest's document can be held to. */
export function fixedAtBoot(declared: Xml): Xml {
    // That one spells out the CPU and the firmware that libvirt chose.
    const fixed = without(declared, ...CHANGED_LIVE, "cpu", "os/firmware");
    fixed.find("os")?.node.removeAttribute("firmware");
    return fixed;
}

/** What the running guest lacks of its definition, other than disks and interfaces. */
export function changesSinceBoot({ declared }: Plan, defined: Xml, live: Xml, { memo }: View<Domain>): string[] {
    const fixed = fixedAtBoot(declared);
    const overridden = differences(fixed, defined);
    const found = differences(fixed, live).filter((path) => !overridden.includes(path));
    return found.length === 0 && memo.boot && memo.boot.digest !== digestOf(defined) ? ["definition"] : found;
}

/** A guest keeps the address that it has leased until it asks again. */
export function outdatedLeases({ interfaces = [] }: DomainWant, { defined, live, networks }: Domain["seen"]): string[] {
    return nicsOf(defined).flatMap((nic, at) => {
        const reserved = interfaces[at]?.addresses ?? [];
        const isOutdated = (address: string) => reserved.some((one) => isV6(one) === isV6(address) && one !== address);
        return live && leasedAddresses(live, nic, networks).some(isOutdated) ? [`address of ${macOf(nic)}`] : [];
    });
}

/** dnsmasq withholds a reserved address while another guest has a lease on it, as when two swap theirs. */
function isLeaseFree({ interfaces = [] }: DomainWant, { defined, networks }: Domain["seen"]): boolean {
    const macs = nicsOf(defined).map(macOf);
    return interfaces.every(({ network = "", addresses = [] }, at) =>
        (networks.get(network)?.leases ?? []).every(
            ({ address, mac }) => mac === macs[at] || !addresses.includes(address),
        ),
    );
}

/** Whether a guest that this operation has started must be started once more. */
export function needsSecondBoot(want: DomainWant, seen: Domain["seen"], view: View<Domain>): boolean {
    if (view.notes.isSecondBoot) return false;
    const isOutdated = stampOf(seen.live) !== stampOf(seen.defined) || awaitsNewInstance(want, view).length > 0;
    return (
        (!!view.notes.isRestored && isOutdated) || (outdatedLeases(want, seen).length > 0 && isLeaseFree(want, seen))
    );
}
