import { rmSync, statSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratchFolder } from "../support/cleanup";
import { Stack } from "../support/engine";
import { Daemon } from "../support/libvirt/daemon";
import { MiB, rawImage } from "../support/libvirt/images";
import { cost, median, report, reportRatio, seconds } from "./measure";

const GiB = 1024 * MiB;
const ROUNDS = 7;

/** A virtual machine fills memory that was just freed twice as fast, so no run may get what the last one freed. */
const rested = <T>(run: () => Promise<T>) => sleep(10_000).then(run);

export async function bench(): Promise<void> {
    const host = await Daemon.start();
    // In memory, because a disk's own speed would swamp both sides.
    const folder = scratchFolder("images", "/dev/shm");
    const directory = await host.addPool("bench", path.join(folder, "pool"));
    const stack = await Stack.create({ program: "", config: { "libvirt:uri": host.uri } });
    const allocation = (name: string) => statSync(path.join(directory, name)).blocks * 512;

    async function ours(source: string) {
        stack.setProgram(`new libvirt.Volume("image", { pool: "bench", name: "ours", source: "${source}" });`);
        const result = { ...(await cost(stack, "up")), allocation: allocation("ours") };
        await stack.destroy();
        return result;
    }

    async function virsh(source: string, ...flags: string[]) {
        await host.virsh("vol-create-as", "bench", "virsh", "0", "--format", "raw");
        const result = {
            seconds: await seconds(() => host.virsh("vol-upload", "--pool", "bench", "virsh", source, ...flags)),
            allocation: allocation("virsh"),
        };
        await host.virsh("vol-delete", "--pool", "bench", "virsh");
        return result;
    }

    const tiny = rawImage(path.join(folder, "tiny"), { size: MiB });
    const dense = rawImage(path.join(folder, "dense"), { size: GiB, stride: 16 * MiB, data: 16 * MiB });
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
        rounds.push({
            fixed: await rested(() => ours(tiny)),
            virsh: await rested(() => virsh(dense)),
            ours: await rested(() => ours(dense)),
        });
    }
    const middle = (key: string) => median(rounds.map((round) => round[key].seconds));
    reportRatio(
        "1 GiB upload, less the engine's fixed cost, to virsh vol-upload",
        middle("ours") - middle("fixed"),
        middle("virsh"),
        { atMost: 1 },
    );
    const ratios = rounds.map(({ ours, fixed, virsh }) => (ours.seconds - fixed.seconds) / virsh.seconds);
    report("… in the best round", Math.min(...ratios), "x");
    report("… in the worst round", Math.max(...ratios), "x");
    report("provider memory, 1 GiB upload", rounds[0].ours.megabytes, "MB", { atMost: 250 });
    rmSync(dense);

    const sparse = rawImage(path.join(folder, "sparse"), { size: GiB, stride: 32 * MiB, data: 3 * MiB });
    const allocations = [(await ours(sparse)).allocation, (await virsh(sparse, "--sparse")).allocation];
    report("1 GiB holding 96 MiB: space taken, to virsh --sparse", allocations[0] / allocations[1], "x", {
        atMost: 1.05,
    });
}
