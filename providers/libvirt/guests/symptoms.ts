/** Why a guest may not come up, from its console and its disks. */
import { MiB } from "../../util/size";
import { SECOND } from "../../util/time";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { LibvirtError } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import type { Xml } from "../xml";
import { readConsoleLog, recordConsole } from "./console";
import { disksOf, nicsOf } from "./reading";

export interface Symptoms {
    console: string;
    cause: string | undefined;
}

/** By now firmware has long handed over to a boot loader, which reads far more than this. */
const FIRMWARE = { time: 5 * SECOND, bytes: MiB / 4 };

const NOTHING_TO_BOOT = "it has no bootable disk. Check the image, the order of disks, and firmware (bios or efi)";

/** The first that matches is the likely cause: a failure of Ignition may end in a panic. */
const SIGNS: [RegExp, string][] = [
    [
        /Ignition (has )?failed|ignition\[\d+\]:.*(CRITICAL|failed to)|Failed to start .*ignition/i,
        "Ignition has failed. Correct the config, and give the guest a new disk",
    ],
    [/Kernel panic - not syncing/, "its kernel has panicked"],
    [/No bootable (device|option)|UEFI Interactive Shell/, NOTHING_TO_BOOT],
    [/emergency mode|Dropping to a shell/, "its boot has stopped in an emergency shell"],
];

export function causeIn(console: string): string | undefined {
    const [, cause] = SIGNS.find(([sign]) => sign.test(console)) ?? [];
    if (cause) return cause;
    // cloud-init prints a table of the interfaces, and whether each is up.
    const cards = [...console.matchAll(/ci-info: \| +(?!lo )([\w.-]+) +\| +(True|False) /g)];
    return cards[0] && cards.every(([, , isUp]) => isUp === "False")
        ? `cloud-init has left its interface ${cards[0][1]} down. Does networkConfig name another one?`
        : undefined;
}

async function hasBootedNothing(libvirt: Libvirt, domain: DomainHandle, live: Xml): Promise<boolean> {
    const bootsOtherwise =
        live.find("os/kernel") ??
        live.find("devices/hostdev") ??
        live.find("devices/interface/boot") ??
        live.all("os/boot").find((boot) => boot.text("@dev") === "network");
    if (bootsOtherwise) return false;
    if (disksOf(live).length === 0) return true;
    try {
        return (await libvirt.call(domains.diskStats, { domain, disk: "" })).bytesRead < FIRMWARE.bytes;
    } catch (error) {
        if (error instanceof LibvirtError) return false;
        throw error;
    }
}

const logOf = (live: Xml) => live.text("devices/console/log/@file");

/** @param waited Milliseconds for which the guest has been waited for. */
export async function readSymptoms(
    libvirt: Libvirt,
    domain: DomainHandle,
    live: Xml,
    waited: number,
): Promise<Symptoms> {
    const recorded = recordConsole(libvirt, domain);
    const console = recorded || (await readConsoleLog(libvirt, logOf(live)));
    // A BIOS says so only on the screen.
    const isSilent = !recorded && waited >= FIRMWARE.time;
    const isBlank = isSilent && (await hasBootedNothing(libvirt, domain, live));
    return { console, cause: isBlank ? NOTHING_TO_BOOT : causeIn(console) };
}

/** The name that systemd gives a card follows from its slot, so one that fits a `pc` machine is wrong on `q35`. */
export function namingHint(live: Xml): string | undefined {
    const bus = nicsOf(live)[0]?.number("address/@bus");
    return bus && /q35/.test(live.text("os/type/@machine") ?? "")
        ? `On this machine type the first card is enp${bus}s0 or eth0, never ens3`
        : undefined;
}

const LINES_SHOWN = 15;
const LONGEST_LINE = 200;

/** The last lines of what a guest has printed, fit for a terminal. Mask secrets first: a cut one is no longer found. */
export function lastLines(text: string): string {
    return text
        .replace(/\p{Cc}\[[\d;?=]*[A-Za-z]/gu, "")
        .split(/[\r\n]+/)
        .map((line) => line.replace(/\p{Cc}/gu, " ").trimEnd())
        .filter(Boolean)
        .slice(-LINES_SHOWN)
        .map((line) => `  | ${line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line}`)
        .join("\n");
}

/** For the error of a wait that has failed. */
export function consoleInWords(live: Xml | undefined, console: string): string {
    const [lines, log] = [lastLines(console), live && logOf(live)];
    const where = log ? `Its console's log is ${log} on the host.` : "To keep a log of its console, give it a logFile.";
    return lines ? `Its console's last lines:\n${lines}\n${where}` : `Nothing could be read from its console. ${where}`;
}
