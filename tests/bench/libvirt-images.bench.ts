/** Packed images, beside unpacking with the system's tool and then `virsh vol-upload --sparse`. */
import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { Stack } from "../support/engine";
import { Daemon } from "../support/libvirt/daemon";
import { MiB, rawImage, serve } from "../support/libvirt/images";
import { run } from "../support/processes";
import { cached } from "../support/tools/cache";
import { cost, median, report, reportRatio, seconds } from "./measure";

const ROUNDS = 3;
const LOOP_WATCHER = path.join(__dirname, "longest-hold.ts");
const FORMATS = {
    gzip: ["gzip", "gzip -dc"],
    xz: ["xz -T0", "xz -T0 -dc"],
    "xz in one block": ["xz -1 -T1", "xz -T0 -dc"],
    bzip2: ["bzip2", "bzip2 -dc"],
    zstd: ["zstd", "zstd -dc"],
};

const shell = (script: string, ...args: string[]) => run("sh", ["-c", script, "sh", ...args]);

/** 256 MiB of this machine's programs, in eight runs over a disk of 1 GiB. */
const packedDisk = async (packer: string) =>
    path.join(
        await cached(`bench-disk-${packer.replace(/\W+/g, "-")}`, (folder) =>
            shell(
                `find /usr/bin /usr/sbin /usr/lib -type f -size +64k -perm -u+x | xargs -d '\\n' cat 2>/dev/null |
                for _ in $(seq 8); do head -c 32M; head -c 96M /dev/zero; done | ${packer} > "$1/disk"`,
                folder,
            ),
        ),
        "disk",
    );

export async function bench(): Promise<void> {
    const host = await Daemon.start();
    // In memory, because a disk's own speed would swamp both sides.
    const folder = scratchFolder("images", "/dev/shm");
    await host.addPool("bench", path.join(folder, "pool"));
    const config = { "libvirt:uri": host.uri };
    const stack = await Stack.create({ program: "", config });

    async function ours(source: string, count = 1) {
        stack.setProgram(`for (let at = 0; at < ${count}; at++)
            new libvirt.Volume("image" + at, { pool: "bench", source: "${source}" });`);
        return cost(stack, "up").finally(() => stack.destroy());
    }

    async function tools(source: string, unpacker: string) {
        const disk = path.join(folder, "disk");
        await shell(`${unpacker} < "$1" > "$2"`, source, disk);
        await host.virsh("vol-create-as", "bench", "virsh", "0", "--format", "raw");
        await host.virsh("vol-upload", "--pool", "bench", "virsh", disk, "--sparse");
    }

    const tiny = rawImage(path.join(folder, "tiny"), { size: MiB });
    const longestHold = async (source: string) =>
        Number(await run(process.execPath, ["--require=tsx/cjs", LOOP_WATCHER, host.uri, tiny, source]));
    const fixed = median([await ours(tiny), await ours(tiny), await ours(tiny)].map((one) => one.seconds));
    for (const [format, [packer, unpacker]] of Object.entries(FORMATS)) {
        const [source, rounds] = [await packedDisk(packer), []];
        // bzip2 is slow enough for one round to be steady.
        for (let round = 0; round < (format === "bzip2" ? 1 : ROUNDS); round++) {
            const theirs = await seconds(() => tools(source, unpacker));
            await host.virsh("vol-delete", "--pool", "bench", "virsh");
            rmSync(path.join(folder, "disk"));
            rounds.push({ theirs, ...(await ours(source)) });
        }
        const middle = (key: string) => median(rounds.map((round) => round[key]));
        reportRatio(`${format}, to the tools`, middle("seconds") - fixed, middle("theirs"), { atMost: 1 });
        report("… provider memory", Math.max(...rounds.map((round) => round.megabytes)), "MB", { atMost: 400 });
        report("… the longest hold of the event loop", await longestHold(source), "ms", { atMost: 50 });
    }

    const bytes = readFileSync(await packedDisk(FORMATS.xz[0]));
    let downloads = 0;
    const url = await serve((_, response) => (downloads++, response.end(bytes)));
    const [one, three] = [await ours(url), await ours(url, 3)];
    reportRatio("three volumes from one xz URL, to one", three.seconds - fixed, one.seconds - fixed);
    report("… downloads", downloads - 1, "", { atMost: 1 });
    report("… provider memory", three.megabytes, "MB", { atMost: 400 });
}
