import { contractSuite } from "../../support/talos/contract";
import { Site } from "../../support/talos/simulator/site";

contractSuite("simulated nodes", () => Site.start(2, { bootsFrom: "disk", delay: 30 }));
