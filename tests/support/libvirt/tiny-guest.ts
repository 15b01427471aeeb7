/** A Linux guest that boots in seconds under emulation: Debian's cloud kernel and busybox, on a small disk. */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../providers/util/stable";
import { run, until, which } from "../processes";
import { cached } from "../tools/cache";
import { isRoot, systemPackages } from "../tools/packages";
import type { Daemon } from "./daemon";

const MODULES = "virtio_pci virtio_net virtio_blk virtio_scsi sr_mod isofs qemu_fw_cfg button evdev virtio_console";
const CMDLINE = "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests mitigations=off";
const SHELL_PORT = "2323";

const FILES = {
    init: `#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
modprobe -a ${MODULES}
acpid -l /dev/null -p /acpid.pid
seed
nc -ll -p ${SHELL_PORT} -e sh &
ip link set lo up; ip link set eth0 up
grep -qs '^#!' /user-data && sh /user-data
udhcpc -i eth0 -s /bin/lease -t 100 -T 1 -b > /dev/null
echo "guest is up"
while :; do sleep 1000; done`,
    "bin/seed": `#!/bin/sh
mount -t iso9660 -o ro /dev/sr0 /mnt 2> /dev/null && cat /mnt/user-data /mnt/meta-data && cp /mnt/user-data / && umount /mnt`,
    "bin/lease": `#!/bin/sh
[ "$1" = bound ] && ip address add "$ip/$mask" dev "$interface"`,
    "etc/acpi/PWRF/00000080": `#!/bin/sh
echo "guest powers off" > /dev/console; poweroff -f`,
};

export interface TinyGuest {
    /** A qcow2 image of 64 MiB that boots under BIOS. */
    image: string;
    /** The same system, for direct kernel boot. */
    kernel: string;
    initrd: string;
    cmdline: string;
}

/** Unpacks a Debian package, without installing it. */
export async function unpackPackage(name: string, folder: string): Promise<void> {
    mkdirSync(folder, { recursive: true });
    await run("apt-get", ["download", name], { cwd: folder });
    const archive = readdirSync(folder).find((file) => file.endsWith(".deb"));
    await run("dpkg-deb", ["--extract", archive, "."], { cwd: folder });
    rmSync(path.join(folder, archive));
}

export function writeProgram(file: string, content: string | Buffer): void {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, content, { mode: 0o755 });
}

export async function packInitrd(root: string, file: string): Promise<void> {
    await run("sh", ["-c", 'find . | cpio --quiet -o -H newc -R 0:0 > "$1"', "sh", file], { cwd: root });
}

async function build(folder: string): Promise<void> {
    const at = (...names: string[]) => path.join(folder, ...names);
    const [kernelPackage] = /linux-image-\d\S+/.exec(await run("apt-cache", ["depends", "linux-image-cloud-amd64"]));
    await unpackPackage(kernelPackage, at("unpacked"));
    await unpackPackage("busybox-static", at("unpacked"));
    const version = kernelPackage.replace("linux-image-", "");
    const prefix = existsSync(at("unpacked/lib/modules")) ? at("unpacked") : at("unpacked/usr");
    cpSync(at("unpacked/boot", `vmlinuz-${version}`), at("kernel"));

    await run(which("depmod"), ["-b", prefix, version]);
    const needs = ["-d", prefix, "-S", version, "--show-depends", "-a", ...MODULES.split(" ")];
    for (const [module] of (await run(which("modprobe"), needs)).matchAll(/(?<=^insmod )\S+/gm)) {
        cpSync(module, at("root", path.relative(prefix, module)));
    }
    await run(which("depmod"), ["-b", at("root"), version]);
    writeProgram(at("root/bin/busybox"), readFileSync(path.join(prefix, "bin/busybox")));
    for (const [file, text] of Object.entries(FILES)) writeProgram(at("root", file), `${text}\n`);
    for (const empty of ["proc", "sys", "dev", "mnt"]) mkdirSync(at("root", empty));
    await packInitrd(at("root"), at("initrd"));

    await makeDisk(folder);
}

/** Makes `tiny.qcow2` of a folder's `kernel` and `initrd`, and clears away what they were made from. */
export async function makeDisk(folder: string): Promise<void> {
    const menu = `DEFAULT tiny\nLABEL tiny\nLINUX kernel\nINITRD initrd\nAPPEND ${CMDLINE}\n`;
    writeFileSync(path.join(folder, "syslinux.cfg"), menu);
    const script = `mformat -C -i raw -t 64 -h 64 -s 32 :: && mcopy -i raw kernel initrd syslinux.cfg :: &&
        syslinux --install raw && qemu-img convert -O qcow2 raw tiny.qcow2 && rm -r raw root unpacked`;
    await run("sh", ["-c", script], { cwd: folder });
}

/** At boot it prints its cloud-init data on the serial console, runs it if it is a script, takes a lease, and serves a shell for `inGuest`. */
export async function tinyGuest(): Promise<TinyGuest> {
    await systemPackages({
        cpio: () => which("cpio"),
        kmod: () => which("depmod"),
        mtools: () => which("mformat"),
        syslinux: () => which("syslinux"),
        "busybox-static": () => which("busybox"),
    });
    const folder = await cached(`tiny-guest-${stableHex(JSON.stringify([FILES, CMDLINE]), 8)}`, build);
    const at = (name: string) => path.join(folder, name);
    return { image: at("tiny.qcow2"), kernel: at("kernel"), initrd: at("initrd"), cmdline: CMDLINE };
}

/** The output of a shell command in a tiny guest, reached inside the daemon's own network namespace. */
export async function inGuest(host: Daemon, address: string, command: string): Promise<string> {
    const input = `exec 2>&1; ${command}\nexit\n`;
    const connect = host.inside("busybox", "nc", "-w", "5", address, SHELL_PORT);
    const { output } = await until(`the guest at ${address}`, async () => ({
        output: await run(...connect, { input }),
    }));
    return output.trim();
}

/** Call it in a `describe` whose tests need libvirt networks. */
export function needsRoot(): void {
    before(function () {
        if (isRoot) return;
        console.log("    (only root can start a libvirt network: these tests are skipped)");
        this.skip();
    });
}

/** Stack config, without the connection, that makes a libvirt example boot a tiny guest on this daemon. */
export async function exampleConfig(host: Daemon) {
    const { image } = await tinyGuest();
    return { image, poolPath: host.newPath(), domainType: "qemu", memory: "192MiB", vcpus: "1" };
}

/** All that stacks have left on a daemon. */
export function leftOn(host: Daemon): Promise<string[]> {
    return host.list("list --all --name; net-list --all --name; pool-list --all --name; secret-list");
}
