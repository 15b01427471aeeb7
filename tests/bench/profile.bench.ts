/** Where the processor time goes at 1,000 resources. */
import { readFileSync, rmSync } from "node:fs";
import type { Profiler } from "node:inspector";
import path from "node:path";
import { cleanUp } from "../support/cleanup";
import { Stack } from "../support/engine";
import { ROOT } from "../support/paths";
import { SYSTEMS } from "../support/systems";
import { cost, doNothingStack, WITHOUT_CHECKPOINTS } from "./measure";

const COUNT = 1000;
const COMMANDS = ["up", "refresh", "destroy"] as const;

type Owner = "Pulumi" | "ours" | "Node";

function ownerOf({ callFrame: { url } }: Profiler.ProfileNode): Owner | undefined {
    if (url.includes(path.join(ROOT, "dist/"))) return "ours";
    return /@pulumi|@grpc|google-protobuf/.test(url) ? "Pulumi" : undefined;
}

/** A library or a built-in counts for whoever called it. What nobody called, such as collecting garbage, is Node's. */
function sharesIn({ nodes, samples }: Profiler.Profile): Record<Owner, number> {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const owners = new Map<number, Owner>();
    const assign = (node: Profiler.ProfileNode, caller: Owner) => {
        if (node.callFrame.functionName !== "(idle)") owners.set(node.id, ownerOf(node) ?? caller);
        for (const child of node.children ?? []) assign(byId.get(child), owners.get(node.id));
    };
    assign(nodes[0], "Node");
    const busy = samples.flatMap((id) => owners.get(id) ?? []);
    const share = (owner: Owner) => busy.filter((one) => one === owner).length / busy.length;
    return { Pulumi: share("Pulumi"), ours: share("ours"), Node: share("Node") };
}

async function profile(title: string, stack: Stack): Promise<void> {
    const file = path.join(stack.home, "profile.json");
    Object.assign(stack.env, { PROFILE: file, NODE_OPTIONS: `--require ${require.resolve("./profiler.js")}` });
    for (const command of COMMANDS) {
        const { engineSeconds, providerSeconds, serverSeconds } = await cost(stack, command);
        const shares = sharesIn(JSON.parse(readFileSync(file, "utf8")));
        rmSync(file);
        const parts = {
            "engine and program": engineSeconds,
            "Pulumi's SDK": shares.Pulumi * providerSeconds,
            ours: shares.ours * providerSeconds,
            Node: shares.Node * providerSeconds,
            server: serverSeconds,
        };
        const listed = Object.entries(parts).map(([owner, seconds]) => `${owner} ${seconds.toFixed(1)} s`);
        console.log(`${title}: ${command}`.padEnd(20), listed.join(", "));
    }
    await cleanUp();
}

export async function bench(): Promise<void> {
    await profile("nothing", await doNothingStack(COUNT, WITHOUT_CHECKPOINTS));
    for (const system of SYSTEMS) {
        const options = await require(`../support/${system}/scale`).scaleProgram(COUNT);
        await profile(system, await Stack.create({ ...options, env: { ...options.env, ...WITHOUT_CHECKPOINTS } }));
    }
}
