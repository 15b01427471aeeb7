import fc from "fast-check";
import { cleanUp } from "./cleanup";

fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

export const mochaHooks = { afterAll: cleanUp };
