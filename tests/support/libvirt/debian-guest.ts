/** A real Debian guest, built from packages: systemd, cloud-init, sshd and QEMU's guest agent. Root only. */
import { closeSync, openSync, readFileSync, rmSync, truncateSync, writeFileSync, writeSync } from "node:fs";
import path from "node:path";
import { GiB, MiB } from "../../../providers/util/size";
import { stableHex } from "../../../providers/util/stable";
import { run } from "../processes";
import { cached } from "../tools/cache";
import { bootstrapDebian } from "./debian-root";
import { writeProgram } from "./tiny-guest";

/** The generic kernel, since the cloud one has no 9p. */
const PACKAGES = `linux-image-amd64 systemd-sysv udev dbus cloud-init cloud-guest-utils netplan.io openssh-server
    qemu-guest-agent sudo iproute2 e2fsprogs fdisk grub-pc-bin zstd`.split(/\s+/);

const UNUSED_DRIVERS = "sound drivers/gpu drivers/media drivers/net/wireless drivers/net/ethernet drivers/infiniband";

/** Before the packages, so that the initramfs is small and quick to make. */
const EARLY_FILES = {
    "etc/initramfs-tools/conf.d/small": "MODULES=list\nCOMPRESSLEVEL=1",
    "usr/share/initramfs-tools/modules.d/virtio": "virtio_pci\nvirtio_blk\next4\ncrc32c_generic",
};

const FILES = {
    // No other data source, so that it never probes a metadata address.
    "etc/cloud/cloud.cfg.d/99-tests.cfg": "datasource_list: [NoCloud, None]\nlocale: false\nssh_genkeytypes: [ed25519]",
    "etc/fstab": "LABEL=root / ext4 defaults 0 0",
    "etc/hostname": "localhost",
    "etc/resolv.conf": "",
    "boot/grub/grub.cfg":
        "linux /vmlinuz root=LABEL=root console=ttyS0 quiet mitigations=off cryptomgr.notests\ninitrd /initrd.img\nboot",
};

const IN_ROOT = `set -e
systemctl enable systemd-networkd
systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_reap.service
rm -f /etc/ssh/ssh_host_*
: > /etc/machine-id
grub-mkimage -O i386-pc -o /boot/core.img -p '(hd0,msdos1)/boot/grub' biosdisk part_msdos ext2 normal linux boot`;

const BOOT_CODE = 440;
const SECTOR = 512;

async function build(folder: string): Promise<void> {
    const [root, disk] = [path.join(folder, "root"), path.join(folder, "disk.raw")];
    const without = UNUSED_DRIVERS.split(" ").map((drivers) => `/lib/modules/*/kernel/${drivers}/*`);
    await bootstrapDebian("bookworm", root, { packages: PACKAGES, without, files: EARLY_FILES });
    for (const [file, text] of Object.entries(FILES)) writeProgram(path.join(root, file), `${text}\n`);
    await run("chroot", [root, "sh", "-c", IN_ROOT]);

    writeFileSync(disk, "");
    truncateSync(disk, GiB);
    await run("sfdisk", ["--quiet", disk], { input: `${MiB / SECTOR},,83,*\n` });
    await run("mke2fs", ["-q", "-t", "ext4", "-L", "root", "-d", root, "-E", `offset=${MiB}`, disk, "1023M"]);
    const handle = openSync(disk, "r+");
    writeSync(handle, readFileSync(path.join(root, "usr/lib/grub/i386-pc/boot.img")), 0, BOOT_CODE, 0);
    writeSync(handle, readFileSync(path.join(root, "boot/core.img")), 0, undefined, SECTOR);
    closeSync(handle);
    await run("qemu-img", ["convert", "-O", "qcow2", disk, path.join(folder, "debian.qcow2")]);
    for (const used of [root, disk]) rmSync(used, { recursive: true });
}

/** The path of its qcow2 image. */
export async function debianGuest(): Promise<string> {
    const recipe = JSON.stringify([PACKAGES, UNUSED_DRIVERS, EARLY_FILES, FILES, IN_ROOT]);
    return path.join(await cached(`debian-guest-${stableHex(recipe, 8)}`, build), "debian.qcow2");
}
