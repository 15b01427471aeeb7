/** Input past a limit must be refused quickly, and in little memory. */
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { run } from "../support/processes";
import { report } from "./measure";

const SCRIPT = path.join(__dirname, "hostile-inputs.js");
const PACKERS = ["gzip", "xz -T1 --lzma2=preset=0,dict=64MiB", "bzip2", "zstd --long=27"];

async function refusal(title: string, ...args: string[]): Promise<number> {
    const [seconds, megabytes] = JSON.parse(await run(process.execPath, ["--max-old-space-size=512", SCRIPT, ...args]));
    report(`refusing ${title}`, seconds, "s", { atMost: 1 }, `${megabytes.toFixed(0)} MB`);
    return megabytes;
}

export async function bench(): Promise<void> {
    const peaks = [];
    for (const name of require(SCRIPT).TEXT_CASES) peaks.push(await refusal(name, name));
    const file = path.join(scratchFolder("bombs"), "image");
    for (const packer of PACKERS) {
        // Packed streams may follow one another.
        const script = `head -c 256M /dev/zero | ${packer} > "$1.one"; for _ in $(seq 64); do cat "$1.one"; done > "$1"`;
        await run("sh", ["-c", script, "sh", file]);
        peaks.push(await refusal(`16 GiB of ${packer.split(" ")[0]} for a volume of 16 MiB`, "image", file));
    }
    report("the most memory that a refusal took", Math.max(...peaks), "MB", { atMost: 512 });
}
