import fc from "fast-check";
import { cleanUp } from "./cleanup";

fc.configureGlobal({ seed: parseInt(process.env.SEED ?? "1", 16) });

export const mochaHooks = { afterAll: cleanUp };
