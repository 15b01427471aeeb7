import * as z from "../util/zod";
import type { Definition, Reference } from "./definition";
import type { System } from "./system";

/** A `getX` function. It runs in the user's program. */
export interface Query<Args = unknown, Result extends object = object, Client = unknown> {
    /** `<system>:<function>`. */
    token: string;
    system: System<Client>;
    inputs: z.ZodType<Args>;
    /** As in a definition. A resource passed to the `Output` twin lends its connection. */
    references?: Record<string, Reference>;
    /** Passing errors are retried. */
    read(client: Client, args: Args): Promise<Result>;
    /** Milliseconds for which one `read` may itself wait, on top of the usual limits. */
    waitsFor?(args: Args): number;
    /** A believable result for mocks, the same each time. */
    sample(args: Args): Result;
}

/** All that one system offers. Each `providers/<system>/catalog.ts` exports one as `catalog`. */
export interface Catalog {
    system: System<unknown>;
    definitions: Definition[];
    queries: Query[];
}
