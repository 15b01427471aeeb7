/** What the inputs say of a domain, as libvirt's XML. */
import { KiB, MiB } from "../../../util/size";
import { element, textElement, Xml, type Child } from "../../xml";
import { architectureOf, isX86, usual } from "./context";
import { otherDevicesXml } from "./devices";
import { disksXml } from "./disks";
import { interfacesXml } from "./interfaces";
import type { Context } from "./shape";

/** Each system reads only its own name, so one config is offered under both. */
const FW_CFG_NAMES = {
    ignition: ["opt/com.coreos/config", "opt/org.flatcar-linux/config"],
    combustion: ["opt/org.opensuse.combustion/script"],
};

const MACHINE_ALIASES: Record<string, string> = { q35: "pc-q35-", pc: "pc-i440fx-" };

const yesNo = (value: boolean | undefined) => (value ? "yes" : "no");

/** libvirt expands `q35` to a version, which must stay the same when QEMU is upgraded. */
function machineOf(context: Context): string | undefined {
    const { want, defined } = context;
    const architecture = architectureOf(context);
    const present = defined?.text("os/type/@arch") === architecture ? defined.text("os/type/@machine") : undefined;
    if (want.machine)
        return present?.startsWith(MACHINE_ALIASES[want.machine] ?? `${want.machine}-`) ? present : want.machine;
    return present ?? (isX86(context) ? "q35" : /^(aarch64|arm|riscv)/.test(architecture) ? "virt" : undefined);
}

/** A default that a domain gets only if it is new or has it already, so that none changes its hardware unasked. */
const isNewOr = ({ adopted, defined }: Context, has: (defined: Xml) => unknown) =>
    !adopted && (!defined || !!has(defined));

/** QEMU's own choice is a 32-bit CPU. */
function emulatedArmCpu(context: Context, type: string | undefined): string | undefined {
    const model = "cortex-a57";
    const isEmulatedArm = type === "qemu" && architectureOf(context) === "aarch64";
    return isEmulatedArm && isNewOr(context, (defined) => defined.text("cpu/model") === model) ? model : undefined;
}

/** An Arm machine has no BIOS, so it boots a disk only with UEFI. */
function usesEfi(context: Context): boolean {
    const { firmware, kernel, loader } = context.want;
    if (firmware ?? kernel ?? loader) return firmware === "efi";
    const hasEfi = (defined: Xml) => defined.find("os/loader") ?? defined.text("os/@firmware");
    return architectureOf(context) === "aarch64" && isNewOr(context, hasEfi);
}

function cpuXml(context: Context, type: string | undefined): Child {
    const { mode, topology, model = mode ? undefined : emulatedArmCpu(context, type) } = context.want.cpu ?? {};
    // QEMU's own default CPU is too old for current distributions.
    const chosen = mode ?? (model ? "custom" : usual(context, type === "qemu" ? undefined : "host-passthrough"));
    return (
        (chosen ?? topology) &&
        element("cpu", { mode: chosen }, textElement("model", model), topology && element("topology", topology))
    );
}

function osXml(context: Context): Child {
    const { want } = context;
    const { loader, nvram, nvramTemplate, secureBoot } = want;
    const isEfi = usesEfi(context);
    const hasCdrom = want.disks?.some(({ device }) => device === "cdrom");
    const features = ["enrolled-keys", "secure-boot"].map((name) =>
        element("feature", { enabled: yesNo(secureBoot), name }),
    );
    const flash = isEfi ? { readonly: "yes", secure: secureBoot ? "yes" : undefined, type: "pflash" } : {};
    return element(
        "os",
        { firmware: isEfi && !loader ? "efi" : undefined },
        element("type", { arch: architectureOf(context), machine: machineOf(context) }, "hvm"),
        isEfi && !loader && (secureBoot ?? usual(context, false)) !== undefined && element("firmware", {}, features),
        loader && element("loader", flash, loader),
        (nvram ?? nvramTemplate) && element("nvram", { template: nvramTemplate }, nvram),
        textElement("kernel", want.kernel),
        textElement("initrd", want.initrd),
        textElement("cmdline", want.cmdline),
        (want.bootOrder ?? usual(context, hasCdrom ? ["hd", "cdrom"] : ["hd"]))?.map((dev) => element("boot", { dev })),
    );
}

function featuresXml(context: Context): Child {
    const { secureBoot } = context.want;
    const x86 = isX86(context);
    const features = [
        (x86 || usesEfi(context)) && usual(context, element("acpi")),
        x86 && usual(context, element("apic")),
        x86 && secureBoot && element("smm", { state: "on" }),
    ];
    return features.some(Boolean) && element("features", {}, features);
}

/** Unlike a QEMU argument, this makes libvirt give QEMU access to the file. */
function firmwareFilesXml({ sources }: Context): Child {
    const entries = (["ignition", "combustion"] as const).flatMap((input) => {
        const file = sources[input]?.path;
        return file ? FW_CFG_NAMES[input].map((name) => element("entry", { name, file })) : [];
    });
    return entries.length > 0 && element("sysinfo", { type: "fwcfg" }, entries);
}

export function declaredXml(context: Context): Xml {
    const { want } = context;
    const type = want.type ?? usual(context, "kvm");
    const topology = want.cpu?.topology;
    const { xml } = element(
        "domain",
        { type },
        textElement("name", want.name),
        textElement("uuid", context.uuid),
        textElement("description", want.description || undefined),
        want.memory && element("memory", { unit: "KiB" }, Math.ceil(want.memory / MiB) * KiB),
        want.shares?.some(({ driver }) => driver === "virtiofs") &&
            element("memoryBacking", {}, element("source", { type: "memfd" }), element("access", { mode: "shared" })),
        textElement(
            "vcpu",
            want.vcpus ?? (topology ? topology.sockets * topology.cores * topology.threads : usual(context, 1)),
        ),
        firmwareFilesXml(context),
        osXml(context),
        featuresXml(context),
        cpuXml(context, type),
        usual(context, element("clock", { offset: "utc" })),
        element("devices", {}, disksXml(context), interfacesXml(context), otherDevicesXml(context)),
    );
    return Xml.parse(xml);
}
