import { installRealController } from "../juju/real/controller";
import { mocha } from "./test";

/** The Juju tests that need no agents, on Juju's own API server. Arguments go to mocha. */
export async function main(args: string[]): Promise<number> {
    await installRealController();
    const files = ["tests/integration/juju/*.test.ts", "--ignore=**/{client,engine}.test.ts"];
    // Now and then this server's model cache is too late for a new model's first logins.
    return mocha([...files, "--retries=2", ...args], { JUJU_TEST_CONTROLLER: "real" });
}
