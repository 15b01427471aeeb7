/** Bringing a running guest's disks and interfaces in line with its definition. */
import type { View } from "../../../core/attempt";
import { act, pending, type Verdict } from "../../../core/verdict";
import { SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { Code, hasCode } from "../../client/rpc/errors";
import type { DomainHandle } from "../../client/rpc/handles";
import { changeMedium } from "../../guests/media";
import { plugIn } from "../../guests/plug-in";
import {
    disksOf,
    isCdrom,
    isHotPluggable,
    macOf,
    nicsOf,
    sourceOf,
    targetOf,
    type DomainReading,
} from "../../guests/reading";
import type { Xml } from "../../xml";
import { holds, nameOf, serialize, without } from "../../xml/tree";
import { pairUp } from "./context";
import { unplugging } from "./harms";
import { devicesOf, isSameDevice } from "./inherit";
import type { Domain } from "./shape";

/** A guest may keep a device for as long as it likes. */
const RELEASE_LIMIT = 10 * SECOND;
/** What a definition can stop saying, which comparing it with the running device would not show. */
const OPTIONS = ["driver/@cache", "driver/@discard", "serial", "wwn", "readonly", "shareable"];

export interface DeviceChange {
    verb: "detach" | "switch" | "attach" | "reconfigure";
    device: Xml;
}

const labelOf = (device: Xml) => `${nameOf(device)} ${macOf(device) || targetOf(device)}`;
export const stepOf = ({ verb, device }: DeviceChange): string => `${verb} ${labelOf(device)}`;

/** Detaching comes first, as it frees targets and slots. */
export function deviceChanges(defined: Xml, live: Xml): DeviceChange[] {
    const [wanted, present] = [defined, live].map((domain) => [...disksOf(domain), ...nicsOf(domain)]) as [
        Xml[],
        Xml[],
    ];
    const isSwitchable = (device: Xml, other: Xml) =>
        isCdrom(device) ||
        (nameOf(device) === "interface" &&
            [device, other].every((one) => /^(network|bridge)$/.test(one.text("@type") ?? "")));
    const twins = pairUp(
        wanted,
        present,
        (device, other) =>
            isSameDevice(device, other) && (sourceOf(device) === sourceOf(other) || isSwitchable(device, other)),
    );
    const changeOf = (device: Xml): DeviceChange[] => {
        const twin = twins.get(device);
        if (!twin) return [{ verb: "attach", device }];
        if (sourceOf(device) !== sourceOf(twin)) return [{ verb: "switch", device }];
        const settings = without(device, "address", "source", "target", "backingStore", "alias");
        // A running interface on a network of the host's bridge or macvtap has that type.
        settings.node.removeAttribute("type");
        if (isCdrom(device)) settings.find("driver")?.node.removeAttribute("type");
        const isSame = holds(twin, settings) && OPTIONS.every((path) => device.text(path) === twin.text(path));
        return isSame ? [] : [{ verb: "reconfigure", device }];
    };
    const leaving = present.filter((device) => ![...twins.values()].includes(device));
    return [...leaving.map((device) => ({ verb: "detach" as const, device })), ...wanted.flatMap(changeOf)];
}

async function carryOut(libvirt: Libvirt, domain: DomainHandle, { verb, device }: DeviceChange): Promise<void> {
    if (verb === "switch") await changeMedium(libvirt, domain, device);
    else if (verb === "detach")
        await libvirt.call(domains.detach, { domain, xml: serialize(device), flags: domains.Affect.live });
    else await plugIn(libvirt, domain, device);
}

/** The changes that only a boot can make, as far as this operation has found out. */
export function needingBoot(changes: DeviceChange[], { notes, done }: View<Domain>): DeviceChange[] {
    const isStuck = (change: DeviceChange) => {
        const { verb, device } = change;
        if (verb === "reconfigure" || notes.refused?.includes(stepOf(change))) return true;
        if (verb !== "switch" && nameOf(device) === "disk" && !isHotPluggable(device)) return true;
        return verb === "detach" && done.since(stepOf(change)) > RELEASE_LIMIT;
    };
    const held = changes.filter((change) => change.verb === "detach" && isStuck(change)).map(({ device }) => device);
    const waitsFor =
        ({ device }: DeviceChange) =>
        (other: Xml) =>
            labelOf(other) === labelOf(device) || (nameOf(device) === "disk" && sourceOf(other) === sourceOf(device));
    return changes.filter((change) => isStuck(change) || held.some(waitsFor(change)));
}

function hasFreePort(live: Xml | undefined): boolean {
    const ports = live?.all("devices/controller").filter((one) => one.text("@model") === "pcie-root-port") ?? [];
    const used = (live ? devicesOf(live) : [])
        .filter((one) => one.text("address/@type") === "pci")
        .map((one) => one.number("address/@bus"));
    return ports.length === 0 || ports.some((port) => !used.includes(port.number("@index")));
}

export function judgeChange(
    change: DeviceChange,
    { handle: domain, live }: DomainReading,
    { done }: View<Domain>,
): Verdict<Domain> {
    const step = stepOf(change);
    if (change.verb === "detach" && done.has(step))
        return pending(`the guest has not released ${labelOf(change.device)}`);
    return act(
        step,
        async (libvirt, { notes }) => {
            try {
                await carryOut(libvirt, domain, change);
            } catch (error) {
                const isFull = change.verb === "attach" && hasCode(error, Code.internal) && !hasFreePort(live);
                if (!isFull && !hasCode(error, Code.unsupportedOperation, Code.unsupportedConfig)) throw error;
                (notes.refused ??= []).push(step);
            }
        },
        { harm: change.verb === "attach" ? undefined : unplugging(change.device) },
    );
}
