import { existsSync } from "node:fs";
import { which } from "../processes";
import { systemPackages } from "../tools/packages";
import { Daemon } from "./daemon";
import { equippedGuest } from "./equipped-guest";
import { installSsh } from "./remote-ssh";

const programs = (packages: Record<string, string>) =>
    Object.fromEntries(Object.entries(packages).map(([name, program]) => [name, () => which(program)]));

/** What it takes to run a private libvirtd. */
export function installDaemon(): Promise<void> {
    return systemPackages(
        programs({
            "libvirt-daemon-system": "libvirtd",
            "libvirt-clients": "virsh",
            "qemu-system-x86": "qemu-system-x86_64",
            "qemu-utils": "qemu-img",
            "dnsmasq-base": "dnsmasq",
            iptables: "iptables",
            iproute2: "ip",
        }),
    );
}

export async function installTools(): Promise<void> {
    await installDaemon();
    await systemPackages(programs({ "xz-utils": "xz", bzip2: "bzip2", zstd: "zstd", "libxml2-utils": "xmllint" }));
    await systemPackages(programs({ genisoimage: "isoinfo", "swtpm-tools": "swtpm_setup" }));
    await systemPackages({
        ovmf: () => existsSync("/usr/share/OVMF"),
        "libvirt-l10n": () => existsSync("/usr/share/doc/libvirt-l10n"),
    });
    await installSsh();
    await equippedGuest();
}

export async function startLab(): Promise<object> {
    await installDaemon();
    return { connection: (await Daemon.start()).connection };
}
