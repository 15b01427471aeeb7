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
import { macOf, nicsOf, type DomainReading } from "../../guests/reading";
import { isV6 } from "../../networks/ip";
import type { Xml } from "../../xml";
import { differences, remove, serialize, without } from "../../xml/tree";
import { stampOf } from "./definition";
import { RESTART } from "./harms";
import { devicesOf } from "./inherit";
import type { DomainWant } from "./inputs";
import type { Boot, Domain, Plan } from "./shape";

const SHUT_DOWN = "shut it down";
const CHANGED_LIVE = ["metadata", "description", "title", "devices/disk", "devices/interface", "devices/controller"];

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
    if (listens && view.done.since(SHUT_DOWN) < limit)
        return act(SHUT_DOWN, send(domains.shutDown), { harm, maxRuns: Infinity, repeatAfter: SECOND });
    return act(
        "force it off",
        (libvirt, attempt) => {
            if (listens && limit > 0) attempt.warn(`it did not shut down within ${shutdownTimeout}, and is forced off`);
            return send(domains.forceOff)(libvirt);
        },
        { harm },
    );
}

/** The first half of a restart. Once it has been asked for, the guest is started again whatever else is declared. */
export function stopToRestart(want: DomainWant, seen: DomainReading, view: View<Domain>): Act<Domain> {
    const stopping = stop(want, seen, view, RESTART);
    return {
        ...stopping,
        run: (libvirt, attempt) => (
            (attempt.notes.restarting = attempt.memo.restarting = true),
            stopping.run(libvirt, attempt)
        ),
    };
}

/** Nothing once it runs. */
export function judgeStart(want: DomainWant, seen: Domain["seen"], view: View<Domain>): Verdict<Domain> | undefined {
    const { handle, state, reason } = seen;
    if (state === "unknown" || state === "stopping") return pending("it is starting or stopping");
    if (state === "paused" && reason === domains.PausedBy.user)
        return act("resume it", (libvirt) => libvirt.call(domains.resume, handle));
    if (state === "paused" && reason === domains.PausedBy.ioError)
        return failed("it is paused after a disk error. Is its pool full? Fix that, then run `virsh resume`");
    if (state === "paused") return pending("it is paused");
    if (state !== "stopped" && state !== "crashed") return undefined;
    if (view.done.has("start it")) {
        const advice = `See its console, and /var/log/libvirt/qemu/${want.name}.log on the host`;
        return failed(`it started, but then ${state}. ${advice}`, { grace: SECOND });
    }
    if (state === "crashed") return stop(want, seen, view);
    return act("start it", async (libvirt, { notes }) => {
        await noteStaleLeases(libvirt, seen, seen.networks);
        notes.started = true;
        await libvirt.call(domains.start, { domain: handle, flags: 0 }).catch(explainStart);
    });
}

function explainStart(error: unknown): never {
    if (!(error instanceof LibvirtError) || !/virJSONValue/.test(error.message)) throw error;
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

/** The definition that a running guest booted from. It can be told only until the definition is changed. */
export function bootOf({ live, defined }: DomainReading, { memo }: View<Domain>): Boot | undefined {
    const id = `${live?.text("@id")} ${stampOf(live) ?? ""}`;
    if (memo.boot?.id === id) return memo.boot;
    return live && stampOf(live) === stampOf(defined) ? { id, digest: digestOf(defined) } : undefined;
}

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
