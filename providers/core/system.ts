import type { Definition } from "./definition";
import type * as z from "../util/zod";

/** Stack config, by full key (`libvirt:uri`). Objects come as JSON. */
export interface StackConfig {
    get(key: string): string | undefined;
}

/** How to reach one kind of server. */
export interface System<Client, Settings = unknown> {
    name: string;
    /** From the inputs, else stack config, else the environment. Equal settings, as JSON, share one client. */
    settings(inputs: object, config: StackConfig): Settings;
    /** Loads the client's code and makes one. It dials on first use and after a drop, and never keeps Node alive idle. */
    connect(settings: Settings): Client;
    close?(client: Client): void;
    /** What tells this server from all others, whatever address it is reached by. */
    identify?(client: Client): Promise<string>;
    /** The parts of the settings that must not appear in messages. */
    secrets?(settings: Settings): (string | undefined)[];
    /** Milliseconds for which reads may keep failing before an operation gives up. Default: see `Link.patience`. */
    patience?: number;
    /** A Pulumi package whose explicit providers users may expect to choose the server, as `kubernetes`. */
    lookalike?: string;
    /** For `doctor`. */
    checkup?: {
        /** Whether stack config, the environment or the usual files point at a server. */
        isConfigured(config: StackConfig): boolean;
        /** Reads only. Says in a line what answered, or throws what is wrong and how to fix it. */
        examine(config: StackConfig, connect: (inputs: object) => Client): Promise<string>;
    };
}

/** A `getX` function. It runs in the user's program. */
export interface Query<Args = unknown, Result extends object = object, Client = unknown> {
    /** `<system>:<function>`. */
    token: string;
    system: System<Client>;
    inputs: z.ZodType<Args>;
    /** As in a definition. A resource passed to the `Output` twin lends its connection. */
    references?: Definition["references"];
    /** Passing errors are retried. */
    read(client: Client, args: Args): Promise<Result>;
    /** A believable result for mocks, the same each time. */
    sample(args: Args): Result;
}

/** All that one system offers. Each `providers/<system>/catalog.ts` exports one as `catalog`. */
export interface Catalog {
    system: System<unknown>;
    definitions: Definition[];
    queries: Query[];
}
