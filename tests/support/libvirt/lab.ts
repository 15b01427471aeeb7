import { existsSync } from "node:fs";
import { mocha } from "../commands/test";
import { which } from "../processes";
import { SetupError } from "../tools/cache";
import { isRoot, systemPackages } from "../tools/packages";
import { currentLibvirt } from "./current-libvirt";
import { Daemon } from "./daemon";
import { debianGuest } from "./debian-guest";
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
        "python3-yaml": () => existsSync("/usr/lib/python3/dist-packages/yaml") || !which("apt-get"),
        ovmf: () => existsSync("/usr/share/OVMF"),
        "libvirt-l10n": () => existsSync("/usr/share/doc/libvirt-l10n"),
    });
    await installSsh();
    await equippedGuest();
}

/** The slow guests on the host's libvirt, then the usual suites on a current one. Arguments go to mocha. */
export async function runRealSuites(args: string[]): Promise<number> {
    if (!isRoot) throw new SetupError("Only root can build the Debian guest, and start a libvirt network.");
    await systemPackages({
        "qemu-system-arm": () => which("qemu-system-aarch64"),
        "qemu-efi-aarch64": () => existsSync("/usr/share/AAVMF"),
    });
    await debianGuest();
    const LIBVIRT_USR = await currentLibvirt();
    // Run side by side, each file has a daemon of its own.
    const flags = ["--parallel", "--jobs=2", ...args];
    const guests = await mocha(["tests/real/libvirt/*.real.ts", ...flags]);
    console.log("The suites of npm test, on the libvirt of Debian 13:");
    return (await mocha(["tests/integration/libvirt/*.test.ts", ...flags], { LIBVIRT_USR })) || guests;
}

export async function startLab(): Promise<object> {
    await installDaemon();
    return { connection: (await Daemon.start()).connection };
}
