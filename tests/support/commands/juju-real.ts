import { runOnJuju3 } from "../juju/real/suites";

/** The Juju tests that need no agents, on Juju 3.6's own API server. Arguments go to mocha. */
export const main = runOnJuju3;
