import { machineConfig } from "../../providers/talos/resources/machine-config";
import { writeDocuments } from "../../providers/talos/config/documents";
import { generateBundle } from "../../providers/talos/pki/generate";
import { Driver } from "../support/driver";
import { Stack } from "../support/engine";
import { argsFor, bundle, configFor, label, startSite } from "../support/talos/fixtures";
import { fileOf, talosctl } from "../support/talos/talosctl";
import { cost, doNothingStack, median, moreTime, report, seconds } from "./measure";

const WORKERS = 100;
/** A simulated node takes this many steps to install itself, and as many to upgrade. */
const STEPS = 4;

async function medianSeconds(runs: number, work: (run: number) => unknown): Promise<number> {
    const times = [];
    for (let run = 0; run < runs; run++) times.push(await seconds(() => work(run)));
    return median(times);
}

async function generation() {
    const secrets = writeDocuments([await generateBundle("v1.12")]);
    const [file, clusterEndpoint] = [await fileOf(secrets), "https://10.0.0.9:6443"];
    const flags = [
        "--with-secrets",
        file,
        "--with-docs=false",
        "--with-examples=false",
        "-t",
        "controlplane",
        "-o",
        "-",
    ];
    const theirs = await medianSeconds(9, () => talosctl("gen", "config", "test", clusterEndpoint, ...flags));
    const ours = await medianSeconds(100, (run) =>
        configFor({ clusterEndpoint }, { secrets, machineType: "controlplane", hostname: `cp${run}` }),
    );
    const detail = `${(theirs * 1000).toFixed(1)} ms / ${(ours * 1000).toFixed(1)} ms`;
    report("talosctl gen config / generateConfig, per node", theirs / ours, "x", { atLeast: 10 }, detail);
}

async function workers() {
    const delay = 50;
    const site = await startSite(WORKERS, { delay });
    const program = (talosVersion: string) => `const talosVersion = "${talosVersion}";
        const secrets = new talos.Secrets("secrets", { talosVersion, bundle: ${JSON.stringify(writeDocuments([bundle]))} });
        ${JSON.stringify(site.nodes.map(({ address }) => address))}.forEach((node, at) => {
            const config = talos.generateConfigOutput({ clusterName: "bench", clusterEndpoint: "${site.clusterEndpoint}",
                machineType: "worker", secrets, talosVersion, hostname: "w" + at });
            new talos.MachineConfig("w" + at, { node, secrets, config });
        });`;
    // The same for both, and the engine's own default on two cores.
    const parallel = 8;
    const nothing = await cost(await doNothingStack(WORKERS), "up", `--parallel=${parallel}`);
    const stack = await Stack.create({ program: "" });
    const floor = nothing.seconds + (Math.ceil(WORKERS / parallel) * STEPS * delay) / 1000;
    for (const [what, talosVersion] of Object.entries({ install: "v1.12.6", upgrade: "v1.12.7" })) {
        stack.setProgram(program(talosVersion));
        const ours = await cost(stack, "up", `--parallel=${parallel}`);
        const title = `${what} of ${WORKERS} workers / (do-nothing + the nodes' delays)`;
        const detail = `${ours.seconds.toFixed(1)} s / ${floor.toFixed(1)} s; ${moreTime(ours, nothing)}`;
        report(title, ours.seconds / floor, "x", { atMost: 2 }, detail);
        report(`provider memory for the ${what} of ${WORKERS} workers`, ours.megabytes, "MB", { atMost: 300 });
    }
}

async function reboot() {
    const site = await startSite();
    const [node] = site.nodes;
    const resource = new Driver(machineConfig);
    await resource.up(argsFor(node));
    // Long enough for the pauses between readings to reach their longest.
    site.delay = 700;
    const lags = [];
    for (const run of ["a", "b", "c"]) {
        await resource.up(argsFor(node, label(run), { applyMode: "reboot" }));
        // It is healthy one step after it begins to answer.
        lags.push((performance.now() - node.answersSince - site.delay) / 1000);
    }
    report("from a node's return to the end of the wait, worst of 3", Math.max(...lags), "s", { atMost: 1 });
}

export async function bench() {
    await generation();
    await reboot();
    await workers();
}
