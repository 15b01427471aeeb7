/** Run by `startRealLab`, inside the lab's namespaces. It prints one line of JSON, and ends with its input. */
import { cleanUp } from "../../cleanup";
import { until } from "../../processes";
import { RealSite } from "./site";

async function serve(count: number): Promise<void> {
    const { nodes, clusterEndpoint, patches } = await RealSite.start(count);
    await until(
        "the nodes to boot",
        () => nodes.every((node) => node.console.includes("entering maintenance")),
        300_000,
    );
    console.log(JSON.stringify({ nodes: nodes.map(({ address }) => address), clusterEndpoint, patches }));
}

const end = (code: number) => cleanUp().then(() => process.exit(code));
process.stdin.on("end", () => end(0)).resume();
serve(Number(process.argv[2])).catch((error) => (console.error(error), end(1)));
