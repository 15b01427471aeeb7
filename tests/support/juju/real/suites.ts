/** The Juju suites on Juju's own servers. Further arguments go to mocha. */
import { readdirSync } from "node:fs";
import path from "node:path";
import { mocha } from "../../commands/test";
import { ROOT } from "../../paths";
import { SetupError } from "../../tools/cache";
import { installRealController } from "./controller";
import { installJuju4 } from "./juju4/build";

/** These start simulators of their own. */
const SIMULATED_ONLY = /^(client|engine|consent)\./;

/** Most of the time goes in waiting for Juju's workers. Each file has its own controller. */
const SIDE_BY_SIDE = ["--parallel", "--jobs=3", "--timeout=600000"];

function files(): string[] {
    const inFolder = (folder: string) =>
        readdirSync(path.join(ROOT, folder)).flatMap((name) => (SIMULATED_ONLY.test(name) ? [] : `${folder}/${name}`));
    // The longest first.
    return ["tests/real/juju", "tests/integration/juju"].flatMap(inFolder);
}

export async function runOnJuju3(args: string[]): Promise<number> {
    await installRealController();
    return mocha([...files(), ...SIDE_BY_SIDE, ...args], { JUJU_TEST_CONTROLLER: "3.6" });
}

export async function runOnJuju4(args: string[]): Promise<number> {
    try {
        await installJuju4();
    } catch (error) {
        if (!(error instanceof SetupError)) throw error;
        console.log(`Juju 4 is left out. ${error.message}`);
        return 0;
    }
    return mocha([...files(), ...SIDE_BY_SIDE, ...args], { JUJU_TEST_CONTROLLER: "4" });
}
