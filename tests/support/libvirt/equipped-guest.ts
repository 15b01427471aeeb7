/** The tiny guest with two real programs on it: Debian's Ignition and QEMU's guest agent. */
import { appendFileSync, cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../providers/util/stable";
import { run } from "../processes";
import { cached } from "../tools/cache";
import { makeDisk, packInitrd, tinyGuest, unpackPackage, writeProgram } from "./tiny-guest";

const PROGRAMS = { ignition: "usr/lib/dracut/modules.d/30ignition/ignition", "qemu-guest-agent": "usr/sbin/qemu-ga" };

const FILES = {
    // As an initramfs runs it, with /sysroot standing for the real root. It insists on relabelling for SELinux.
    "bin/run-ignition": `#!/bin/sh
mkdir -p /run /sysroot/etc/selinux /etc/selinux
echo SELINUXTYPE=targeted | tee /etc/selinux/config > /sysroot/etc/selinux/config
for stage in fetch-offline files; do ignition -platform qemu -root /sysroot -stage $stage -log-to-stdout || exit; done`,
    "bin/setfiles": "#!/bin/sh\ncat > /dev/null",
    "bin/run-agent": `#!/bin/sh
mkdir -p /run
until ls /dev/vport*p1 > /dev/null 2>&1; do sleep 0.1; done
qemu-ga --daemonize --path /dev/vport*p1 --statedir /run --pidfile /run/agent.pid < /dev/null > /dev/null 2>&1`,
};

/** The path of its qcow2 image. In it, `run-ignition` applies the config to /sysroot, and `run-agent` starts the agent. */
export async function equippedGuest(): Promise<string> {
    const { kernel, initrd } = await tinyGuest();
    const name = `${path.basename(path.dirname(kernel))}-equipped-${stableHex(JSON.stringify(FILES), 8)}`;
    const folder = await cached(name, async (folder) => {
        const at = (...names: string[]) => path.join(folder, ...names);
        for (const [name, program] of Object.entries(PROGRAMS)) {
            await unpackPackage(name, at("unpacked"));
            writeProgram(at("root/bin", path.basename(program)), readFileSync(at("unpacked", program)));
            // The host's QEMU needs the same libraries, so they are at hand.
            for (const [library] of (await run("ldd", [at("unpacked", program)])).matchAll(/\/\S+(?= \(0x)/g))
                writeProgram(at("root", library), readFileSync(library));
        }
        for (const [file, text] of Object.entries(FILES)) writeProgram(at("root", file), `${text}\n`);
        await packInitrd(at("root"), at("initrd"));
        appendFileSync(at("initrd"), readFileSync(initrd));
        cpSync(kernel, at("kernel"));
        await makeDisk(folder);
    });
    return path.join(folder, "tiny.qcow2");
}
