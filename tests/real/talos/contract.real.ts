import { cleanUp } from "../../support/cleanup";
import { contractSuite } from "../../support/talos/contract";
import { USABLE_KEY } from "../../support/talos/real/operator";
import { RealSite } from "../../support/talos/real/site";

describe("real Talos nodes", () => {
    after(cleanUp);
    contractSuite("real nodes", async () => {
        const { nodes, clusterEndpoint, patches } = await RealSite.start(2);
        return { nodes, clusterEndpoint, patches: [...patches, USABLE_KEY], pace: 500 };
    });
});
