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
    /** Other proof that this is the server in state, asked when its identity has changed. Nothing to go by the `uid`. */
    recognises?(client: Client, want: object, memo: object): Promise<boolean | undefined>;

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
