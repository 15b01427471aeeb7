/** `pulumi-confirmed import` of a large site, as a whole command. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { asText } from "../support/imported";
import { stackConfig } from "../support/juju/scale";
import { Simulator } from "../support/juju/simulator";
import { Daemon } from "../support/libvirt/daemon";
import { manifest } from "../support/package";
import { ROOT } from "../support/paths";
import { tryRun } from "../support/processes";
import { report, seconds } from "./measure";

const PEAK = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;

async function measure(what: string, args: string[], config: object, resources: number): Promise<void> {
    const settings = Object.entries(asText(config)).map(([key, value]) => `--config=${key}=${value}`);
    const command = [
        "--import",
        PEAK,
        path.join(ROOT, manifest.bin["pulumi-confirmed"]),
        "import",
        ...args,
        ...settings,
    ];
    let result: Awaited<ReturnType<typeof tryRun>>;
    const time = await seconds(
        async () => (result = await tryRun(process.execPath, command, { cwd: scratchFolder() })),
    );
    assert.equal(result.stdout.match(/\bnew \w+\.\w+\(/g)?.length, resources, result.output);
    report(`import of ${what}`, time, "s", { atMost: 10 });
    report(`import of ${what}: memory`, (Number(/peak (\d+)/.exec(result.output)[1]) * 1024) / 1e6, "MB", {
        atMost: 300,
    });
}

export async function bench(): Promise<void> {
    const host = await Daemon.start();
    const [directory, folder] = [await host.addPool("images"), scratchFolder("guests")];
    const commands = Array.from({ length: 200 }, (_, at) => {
        const disk = `<disk type="file"><source file="${directory}/disk-${at}"/><target dev="vda"/></disk>`;
        const xml = `<domain type="qemu"><name>guest-${at}</name><memory>65536</memory><os><type>hvm</type></os><devices>${disk}</devices></domain>`;
        writeFileSync(path.join(folder, `${at}.xml`), xml);
        return `vol-create-as images disk-${at} 1M; define ${folder}/${at}.xml`;
    });
    await host.virsh(commands.join("; "));
    await measure("200 guests with their disks", ["libvirt"], { "libvirt:uri": host.uri }, 401);

    const { connection, operator } = await Simulator.start({ unchecked: true });
    const model = await operator.addModel("scale");
    for (let at = 0; at < 100; at++) await operator.deploy(model, `app${at}`, "client");
    await measure("100 applications", ["juju", "scale"], stackConfig(connection), 101);
}
