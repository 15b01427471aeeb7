import { parseArgs } from "node:util";
import { SetupError } from "../tools/cache";
import { Site } from "./simulator/site";
import { installTalosctl } from "./talosctl";

const MOST_NODES = 200;

export const installTools = installTalosctl;

export async function startLab(_folder: string, args: string[]) {
    const { values } = parseArgs({ args, options: { nodes: { type: "string", default: "1" } } });
    const count = Number(values.nodes);
    if (!Number.isInteger(count) || count < 1 || count > MOST_NODES)
        throw new SetupError(`--nodes takes a number from 1 to ${MOST_NODES}`);
    // The newest ISO takes a config of any contract.
    const { nodes, factoryUrl, clusterEndpoint } = await Site.start(count, { delay: 100, version: "v1.14.0" });
    return { nodes: nodes.map(({ address }) => address), factoryUrl, clusterEndpoint };
}
