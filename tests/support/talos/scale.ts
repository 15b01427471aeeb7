import type { StackOptions } from "../engine";
import { Site } from "./simulator/site";

/** Schematics: a site has room for some two hundred nodes, but a factory for any number of these. */
export async function scaleProgram(count: number): Promise<StackOptions> {
    const { factoryUrl } = await Site.start(0);
    const program = `for (let at = 0; at < ${count}; at++) {
        new talos.Schematic("image" + at, { factoryUrl: "${factoryUrl}", customization: { extraKernelArgs: ["n=" + at] } });
    }`;
    return { program };
}
