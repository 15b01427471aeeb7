import { labOf, SYSTEMS } from "../systems";
import { SetupError } from "../tools/cache";
import { installAllTools } from "./test";

/** One system's suites on upstream's own servers. Further arguments go to mocha. */
export async function main([system, ...args]: string[]): Promise<number> {
    const offered = SYSTEMS.filter((one) => labOf(one).runRealSuites);
    if (!offered.includes(system)) throw new SetupError(`Usage: npm run test:real -- ${offered.join("|")}`);
    await installAllTools();
    return labOf(system).runRealSuites(args);
}
