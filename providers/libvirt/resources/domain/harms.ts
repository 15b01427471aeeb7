/** What each write to a domain costs, and which inputs ask for it. */
import type { View } from "../../../core/attempt";
import { discards, interrupts, type Harm } from "../../../core/harm";
import { disksOf, macOf, sourceOf, targetOf } from "../../guests/reading";
import type { Xml } from "../../xml";
import { nameOf } from "../../xml/tree";
import { devicesOf, isSameDevice } from "./inherit";
import { domainInputs } from "./inputs";
import type { Domain, Plan } from "./shape";
import { wasDeclared } from "./snapshots";

/** A change of these reaches a running guest, or nothing. */
const NEVER_RESTART = [
    "description",
    "running",
    "autostart",
    "shutdownTimeout",
    "waitForAddress",
    "addressSource",
    "adopt",
    "connection",
];

export const RESTART = interrupts("restart the guest", {
    askedBy: Object.keys(domainInputs.shape).filter((input) => !NEVER_RESTART.includes(input)),
});

export const SHUTDOWN = interrupts("shut the guest down", { askedBy: ["running"] });

const inputsFor = (device: Xml) =>
    nameOf(device) === "disk" ? ["disks", "cloudInit", "cloudInitBus"] : ["interfaces"];

export const unplugging = (device: Xml): Harm =>
    interrupts(`take ${describeDevice(device)} from the guest`, { askedBy: inputsFor(device) });

export const describeDevice = (device: Xml): string =>
    `the ${nameOf(device)} ${macOf(device) || targetOf(device)} on "${sourceOf(device)}"`;

/** The disks and interfaces that the plan takes away or points elsewhere. */
export function devicesLostBy({ edited }: Plan, defined: Xml): Xml[] {
    const stays = (device: Xml) =>
        devicesOf(edited).some((one) => isSameDevice(one, device) && [sourceOf(one), ""].includes(sourceOf(device)));
    return devicesOf(defined).filter((device) => ["disk", "interface"].includes(nameOf(device)) && !stays(device));
}

export function harmsOfDefining(plan: Plan, defined: Xml, view: View<Domain>): Harm[] {
    const isRepointed = (device: Xml) =>
        device.text("@device") === "disk" &&
        !!device.text("source/@file") &&
        !wasDeclared(sourceOf(device), view) &&
        disksOf(plan.edited).some((other) => isSameDevice(other, device)) &&
        !disksOf(plan.edited).some((other) => sourceOf(other) === sourceOf(device));
    return devicesLostBy(plan, defined).map((device) => {
        if (!isRepointed(device)) return unplugging(device);
        // It may be a snapshot's overlay whose chain libvirt cannot show.
        const byEditOnly = "Declare that file as the disk, or put the guest back on the declared one by hand";
        return discards(`move the guest off ${describeDevice(device)}, and all that it wrote there`, {
            askedBy: ["disks"],
            byEditOnly,
        });
    });
}
