import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { atEnd } from "../cleanup";
import { ROOT } from "../paths";
import { tryRun } from "../processes";
import { SetupError } from "../tools/cache";
import { installRealNodes } from "./real/programs";
import { isolated } from "./real/site";
import { Site } from "./simulator/site";
import { installTalosctl } from "./talosctl";

const MOST_NODES = 200;

export const installTools = installTalosctl;

export async function startLab(_folder: string, args: string[]) {
    const options = { nodes: { type: "string", default: "1" }, real: { type: "boolean" } } as const;
    const { values } = parseArgs({ args, options });
    const count = Number(values.nodes);
    if (!Number.isInteger(count) || count < 1 || count > MOST_NODES)
        throw new SetupError(`--nodes takes a number from 1 to ${MOST_NODES}`);
    if (values.real) return startRealLab(count);
    // The newest ISO takes a config of any contract.
    const { nodes, factoryUrl, clusterEndpoint } = await Site.start(count, { delay: 100, version: "v1.14.0" });
    return { nodes: nodes.map(({ address }) => address), factoryUrl, clusterEndpoint };
}

/** Its nodes are reached by the commands that begin with `enter`, and every config needs its `patches`. */
async function startRealLab(count: number) {
    const command = isolated(process.execPath, "--require=tsx/cjs", path.join(__dirname, "real/serve.ts"), `${count}`);
    await installRealNodes();
    // Detached, so that a Ctrl-C leaves it the time to clear up.
    const lab = spawn(...command, { cwd: ROOT, stdio: ["pipe", "pipe", "inherit"], detached: true });
    const ended = once(lab, "exit");
    atEnd(() => (lab.stdin.end(), ended));
    for await (const line of createInterface(lab.stdout))
        return { ...JSON.parse(line), enter: ["nsenter", `--net=/proc/${lab.pid}/ns/net`] };
    throw new SetupError("The real Talos nodes did not start.");
}

/** Further arguments go to mocha. */
export async function runRealSuites(args: string[]): Promise<number> {
    const mocha = path.join(ROOT, "node_modules/mocha/bin/mocha.js");
    const command = isolated(process.execPath, mocha, "--timeout=600000", "tests/real/talos/*.real.ts", ...args);
    await installRealNodes();
    return (await tryRun(...command, { cwd: ROOT, stdio: "inherit" })).code ?? 1;
}
