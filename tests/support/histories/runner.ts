/** What a history needs of an engine. */

export interface Run {
    command: "up" | "preview" | "refresh" | "destroy";
    refresh?: boolean;
    continueOnError?: boolean;
    /** Logical names. */
    target?: string;
    replace?: string;
    /** For `skippingClock`. */
    patience?: number;
}

export interface RunResult {
    ok: boolean;
    output: string;
    /** "create disk". */
    steps: string[];
    deleted: { name: string; id: string }[];
    /** The harmful writes of creates and updates. Only the engine in this process can tell. */
    harms?: { name: string; what: string }[];
}

export interface Stated {
    name: string;
    /** "libvirt:Volume". */
    token: string;
    id: string;
    /** With nothing in place of what is secret. */
    outputs;
    /** It was deleted, and its replacement is yet to be made. */
    pendingReplacement?: boolean;
}

export interface Runner {
    run(source: string, config: Record<string, string>, run: Run): Promise<RunResult>;
    /** As `kill -9` of the provider. */
    kill(): void;
    resources(): Stated[];
    /** State as someone without the passphrase reads it. */
    stateText(): string;
}

export function flagsOf({ refresh, continueOnError, target, replace }: Run): string[] {
    return [
        refresh && "--refresh",
        continueOnError && "--continue-on-error",
        target && `--target=**::${target}`,
        replace && `--replace=**::${replace}`,
    ].filter(Boolean);
}
