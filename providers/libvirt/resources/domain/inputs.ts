import type { Named, Rule } from "../../../core/definition";
import { adopt, field, secret, type Comparison } from "../../../core/fields";
import type { Problem } from "../../../util/parse";
import { parsedWith } from "../../../util/schema";
import { formatSize, MiB, size } from "../../../util/size";
import { parseDuration } from "../../../util/time";
import * as z from "../../../util/zod";
import { connection } from "../../connection";
import { firstProblem } from "../../networks/inputs";
import { deviceName, dnsName, ipAddress, isV6, macAddress } from "../../networks/ip";
import { volumeReference } from "../../storage/reference";
import { objectName, xmlText } from "../../xml";
import { edit } from "./edits";

const LEAST_MEMORY = 16 * MiB;

const hostPath = xmlText.regex(/^\/.*$/, "must be an absolute path on the host");
const word = z.string().regex(/^[\w.+-]+$/, 'must hold only letters, digits, ".", "+", "-" and "_"');
const count = z.int().min(1).max(4096);

const memory = size.refine((bytes) => bytes >= LEAST_MEMORY, {
    error: ({ input }) =>
        `${formatSize(Number(input))} is too little to boot. A bare number is bytes: write "${Number(input)}MiB"`,
});

const disk = z.strictObject({
    volume: volumeReference.optional(),
    file: hostPath.optional(),
    block: hostPath.optional(),
    device: z.enum(["disk", "cdrom"]).optional(),
    bus: z.enum(["virtio", "scsi", "sata", "ide", "usb"]).optional(),
    format: z.enum(["qcow2", "raw", "vmdk", "vdi", "vpc", "qed"]).optional(),
    cache: z.enum(["none", "writethrough", "writeback", "directsync", "unsafe"]).optional(),
    discard: z.enum(["unmap", "ignore"]).optional(),
    serial: word.optional(),
    wwn: z
        .string()
        .regex(/^(0x)?[0-9a-f]{16}$/i, "must be 16 hex digits")
        .optional(),
    readOnly: z.boolean().optional(),
    shareable: z.boolean().optional(),
});

const nic = z.strictObject({
    network: objectName.optional(),
    bridge: deviceName.optional(),
    macvtap: deviceName.optional(),
    macvtapMode: z.enum(["bridge", "vepa", "private", "passthrough"]).optional(),
    user: z.boolean().optional(),
    mac: macAddress.optional(),
    model: word.optional(),
    addresses: z.array(ipAddress).optional(),
    hostname: dnsName.optional(),
    waitForAddress: z.boolean().optional(),
});

const share = z.strictObject({
    source: hostPath,
    tag: xmlText.min(1),
    driver: z.enum(["9p", "virtiofs"]).optional(),
    accessMode: z.enum(["mapped", "passthrough", "squash"]).optional(),
    readOnly: z.boolean().optional(),
});

const hostDevice = z.strictObject({
    pci: z
        .string()
        .toLowerCase()
        .regex(/^([0-9a-f]{4}:)?[0-9a-f]{2}:[01][0-9a-f]\.[0-7]$/, 'must be like "0000:01:00.0"')
        .optional(),
    usb: z
        .string()
        .toLowerCase()
        .regex(/^[0-9a-f]{4}:[0-9a-f]{4}$/, 'must be a vendor and a product, like "046d:c52b"')
        .optional(),
});

const compareInstances: Comparison<{ instanceId?: string }> = ({ instanceId: before }, { instanceId: after }) =>
    before && after && before !== after ? "update" : "none";

/** Defaults are not set here, but in the document: an adopted domain keeps whatever is left out. */
export const domainInputs = z.strictObject({
    name: field(objectName, { onChange: "replace" }).optional(),
    description: xmlText.optional(),
    type: z.enum(["kvm", "qemu", "hvf"]).optional(),
    architecture: word.optional(),
    machine: word.optional(),
    memory: memory.optional(),
    vcpus: count.optional(),
    cpu: z
        .strictObject({
            mode: z.enum(["host-passthrough", "host-model", "maximum", "custom"]).optional(),
            model: word.optional(),
            topology: z.strictObject({ sockets: count, cores: count, threads: count }).optional(),
        })
        .optional(),
    firmware: z.enum(["bios", "efi"]).optional(),
    secureBoot: z.boolean().optional(),
    loader: hostPath.optional(),
    nvram: hostPath.optional(),
    nvramTemplate: hostPath.optional(),
    tpm: z.boolean().optional(),
    bootOrder: z.array(z.enum(["hd", "cdrom", "network"])).optional(),
    kernel: hostPath.optional(),
    initrd: hostPath.optional(),
    cmdline: xmlText.optional(),
    disks: z.array(disk).optional(),
    cloudInit: volumeReference.optional(),
    /** From the SDK: a digest of that disk's `instance-id`. State may be from before there was one. */
    instanceId: field(z.string(), { compare: compareInstances }).optional(),
    cloudInitBus: z.enum(["scsi", "sata", "ide"]).optional(),
    ignition: volumeReference.optional(),
    combustion: volumeReference.optional(),
    interfaces: z.array(nic).optional(),
    shares: z.array(share).optional(),
    consoles: z
        .array(z.strictObject({ type: z.enum(["serial", "virtio"]).optional(), logFile: hostPath.optional() }))
        .optional(),
    graphics: z
        .strictObject({
            type: z.enum(["vnc", "spice"]),
            listen: ipAddress.optional(),
            port: z.int().min(5900).max(65535).optional(),
            password: secret(xmlText.min(1)).optional(),
        })
        .optional(),
    video: z.enum(["vga", "virtio", "qxl", "bochs", "cirrus", "none"]).optional(),
    rng: z.boolean().optional(),
    guestAgent: z.boolean().optional(),
    hostDevices: z.array(hostDevice).optional(),
    xml: z.array(edit).optional(),
    running: z.boolean().optional(),
    autostart: z.boolean().optional(),
    restart: z.enum(["never", "auto"]).default("never"),
    shutdownTimeout: parsedWith(z.string(), (text) => (parseDuration(text), text)).default("1m"),
    waitForAddress: z.boolean().optional(),
    addressSource: z.enum(["any", "lease", "agent", "arp"]).default("any"),
    adopt,
    connection,
});

export type DomainWant = Named<typeof domainInputs>;
export type DiskWant = z.output<typeof disk>;
export type NicWant = z.output<typeof nic>;

/** Without reading the values, which may be unknown. */
function countGiven(item: object, ...keys: string[]): number {
    return keys.filter((key) => Object.getOwnPropertyDescriptor(item, key)?.value).length;
}

function diskProblem(one: DiskWant): string | undefined {
    const sources = countGiven(one, "volume", "file", "block");
    if (sources > 1 || (sources === 0 && one.device !== "cdrom")) return "needs exactly one of volume, file and block";
    if (one.device === "cdrom" && one.bus === "virtio") return "a CD-ROM cannot be on the virtio bus. Use scsi or sata";
    return one.wwn && !["scsi", "sata", "ide"].includes(one.bus ?? "")
        ? "a wwn needs the bus scsi, sata or ide"
        : undefined;
}

function nicProblem(one: NicWant, earlier: NicWant[]): string | undefined {
    const addresses = one.addresses ?? [];
    if (countGiven(one, "network", "bridge", "macvtap", "user") !== 1)
        return "needs exactly one of network, bridge, macvtap and user";
    if (one.macvtapMode && !one.macvtap) return "macvtapMode needs macvtap";
    if (addresses.length > 0 && !countGiven(one, "network"))
        return "addresses are DHCP reservations, and need a network";
    if (one.hostname && addresses.length === 0) return "a hostname is part of a reservation, and needs addresses";
    if (new Set(addresses.map(isV6)).size < addresses.length) return "takes at most one IPv4 and one IPv6 address";
    if (addresses.some(isV6) && !one.hostname) return "an IPv6 address is reserved by hostname, so it needs one";
    return one.mac && earlier.some(({ mac }) => mac === one.mac) ? "repeats an earlier mac" : undefined;
}

const when = (isWrong: unknown, property: string, reason: string): Problem | undefined =>
    isWrong ? { property, reason } : undefined;

export const waitsForAddress = (want: DomainWant, at: number): boolean =>
    want.interfaces?.[at]?.waitForAddress ?? (at === 0 && want.waitForAddress === true);

export const waitsForAnyAddress = (want: DomainWant): boolean =>
    waitsForAddress(want, 0) || !!want.interfaces?.some((nic) => nic.waitForAddress);

export const domainRules: Rule<DomainWant>[] = [
    (want) => when(want.memory === undefined && !want.adopt, "memory", "is required"),
    ({ cpu, vcpus }) => {
        const product = cpu?.topology && cpu.topology.sockets * cpu.topology.cores * cpu.topology.threads;
        return when(
            product && vcpus && product !== vcpus,
            "cpu.topology",
            `makes ${product} CPUs, but vcpus is ${vcpus}`,
        );
    },
    ({ cpu }) => when(cpu?.model && (cpu.mode ?? "custom") !== "custom", "cpu.model", 'needs the mode "custom"'),
    (want) => {
        const property = (["secureBoot", "nvram", "nvramTemplate"] as const).find((key) => want[key]);
        return when(property && want.firmware !== "efi", property ?? "", 'needs firmware: "efi"');
    },
    (want) => when((want.initrd ?? want.cmdline) && !want.kernel, want.initrd ? "initrd" : "cmdline", "needs a kernel"),
    ({ disks }) => firstProblem("disks", disks, diskProblem),
    ({ interfaces }) => firstProblem("interfaces", interfaces, nicProblem),
    ({ shares }) =>
        firstProblem("shares", shares, ({ driver, accessMode, readOnly, tag }, earlier) => {
            if (driver === "virtiofs" && accessMode) return "accessMode is for 9p only";
            if (driver === "virtiofs" && readOnly) return "readOnly is for 9p only";
            return earlier.some((other) => other.tag === tag) && "repeats an earlier tag";
        }),
    ({ hostDevices }) =>
        firstProblem(
            "hostDevices",
            hostDevices,
            (one) => countGiven(one, "pci", "usb") !== 1 && "needs exactly one of pci and usb",
        ),
    ({ graphics }) =>
        when(
            graphics?.type === "vnc" && (graphics.password?.length ?? 0) > 8,
            "graphics.password",
            "VNC takes at most 8 characters",
        ),
    (want) =>
        when(want.waitForAddress && !want.interfaces?.length && !want.adopt, "waitForAddress", "needs an interface"),
];
