/** The libvirt and QEMU of Debian 13, for a private daemon to run in place of the host's. Root only. */
import path from "node:path";
import { stableHex } from "../../../providers/util/stable";
import { cached } from "../tools/cache";
import { bootstrapDebian } from "./debian-root";

/** Debian builds no modular daemons. */
const PACKAGES = `libvirt-daemon libvirt-daemon-driver-qemu libvirt-daemon-driver-network libvirt-daemon-driver-secret
    libvirt-daemon-driver-storage libvirt-daemon-driver-nodedev libvirt-l10n qemu-system-x86 qemu-utils ovmf swtpm-tools
    qemu-system-modules-spice virtiofsd dnsmasq-base iptables iproute2 busybox-static`.split(/\s+/);

/** The folder to mount on the daemon's /usr. */
export async function currentLibvirt(): Promise<string> {
    const folder = await cached(`libvirt-trixie-${stableHex(PACKAGES.join(), 8)}`, (root) =>
        bootstrapDebian("trixie", root, { packages: PACKAGES }),
    );
    return path.join(folder, "usr");
}
