import fc from "fast-check";
import { cleanUp } from "./cleanup";

fc.configureGlobal({ seed: parseInt(process.env.SEED ?? "1", 16) });

/** A worker runs one file after another, and Pulumi's mocks would answer the next one's `getX` calls. */
function dropMocks(): void {
    require.cache[require.resolve("@pulumi/pulumi")]?.exports.runtime.resetOptions("", "", -1, "", "", false, "");
}

export const mochaHooks = { afterAll: [cleanUp, dropMocks] };
