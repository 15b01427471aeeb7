import { oncePerFile } from "../../support/cleanup";
import { checkFrames, simulated } from "../../support/juju/controller";
import { subjectsOn } from "../../support/juju/subjects";
import { lifecycleSuite } from "../../support/lifecycle";

describe("Juju 4.0", () => {
    checkFrames();
    for (const { definition, prepare } of subjectsOn(oncePerFile(() => simulated({ version: "4.0" })))) {
        // Being unable to reach a controller is the same for every version, and slow.
        lifecycleSuite({ definition, prepare: async (name) => ({ ...(await prepare(name)), unreachable: undefined }) });
    }
});
