/** Another tool's YAML, read so that every key can be named with its line. */
import type * as YAML from "yaml";
import { ConfirmedError } from "./errors";
import { isBag } from "./values";
import { parseYaml, yamlLibrary, type YamlOptions } from "./yaml";

interface Origin {
    what: string;
    document: YAML.Document.Parsed;
    position(offset: number): string;
    skipped: Skipped;
}

/** What was not carried over. */
export class Skipped {
    private readonly groups = new Map<string, { spots: Spot[]; reason: string }>();

    add(spot: Spot, reason: string): void {
        const key = JSON.stringify([spot.file, spot.path.at(-1), reason]);
        this.groups.set(key, { spots: [...(this.groups.get(key)?.spots ?? []), spot], reason });
    }

    /** One for each key, with all its lines. */
    get notes(): string[] {
        return [...this.groups.values()].flatMap(({ spots: [first, ...more], reason }) => {
            if (!first) return [];
            const lines = [...new Set([first, ...more].map(({ line }) => line))];
            const where =
                lines.length > 1 ? `${first.file}, lines ${lines.join(", ")}: ${first.path.at(-1)}` : first.where();
            return [`${where} is left out: ${reason}`];
        });
    }
}

/** One place in a document. It may hold nothing. */
export class Spot {
    constructor(
        private readonly origin: Origin,
        readonly path: (string | number)[],
        readonly value: unknown,
    ) {}

    get isGiven(): boolean {
        return this.value != null;
    }

    get(key: string): Spot {
        const map = this.map();
        return new Spot(this.origin, [...this.path, key], Object.hasOwn(map, key) ? map[key] : undefined);
    }

    entries(): [string, Spot][] {
        return Object.keys(this.map()).map((key) => [key, this.get(key)]);
    }

    items(): Spot[] {
        if (this.isGiven && !Array.isArray(this.value)) throw this.refusal("must be a list");
        return ((this.value ?? []) as unknown[]).map((item, at) => new Spot(this.origin, [...this.path, at], item));
    }

    /** As it was written, so that `8.0` stays that. */
    text(): string | undefined {
        const { value } = this;
        if (value == null || typeof value === "string") return value ?? undefined;
        if (typeof value !== "number" && typeof value !== "boolean") throw this.refusal("must be a single value");
        return (this.origin.document.getIn(this.path, true) as YAML.Scalar | undefined)?.source ?? String(value);
    }

    flag(): boolean | undefined {
        if (this.isGiven && typeof this.value !== "boolean") throw this.refusal("must be true or false");
        return (this.value ?? undefined) as boolean | undefined;
    }

    count(): number | undefined {
        const text = this.text();
        if (text !== undefined && !/^\d{1,5}$/.test(text)) throw this.refusal("must be a whole number under 100,000");
        return text === undefined ? undefined : Number(text);
    }

    /** Notes that it is not carried over. */
    skip(reason: string): undefined {
        this.origin.skipped.add(this, reason);
        return undefined;
    }

    /** Skips each key but these. */
    skipAllBut(...known: string[]): void {
        for (const [key, spot] of this.entries()) if (!known.includes(key)) spot.skip("this package has no equivalent");
    }

    refusal(reason: string): ConfirmedError {
        return new ConfirmedError(`${this.where()} ${reason}`);
    }

    get file(): string {
        return this.origin.what;
    }

    get line(): number {
        return Number(/\d+/.exec(this.origin.position(this.offsetOf(this.path)))?.[0]);
    }

    where(): string {
        return `${this.file}, line ${this.line}: ${this.path.join(".") || "the document"}`;
    }

    private map(): Record<string, unknown> {
        if (this.isGiven && !isBag(this.value)) throw this.refusal("must be a mapping of keys to values");
        return (this.value ?? {}) as Record<string, unknown>;
    }

    /** What came by an alias has the line of the nearest key above it. */
    private offsetOf(path: Spot["path"]): number {
        const { isMap, isSeq, isScalar } = yamlLibrary();
        const { document } = this.origin;
        if (path.length === 0) return document.contents?.range[0] ?? 0;
        const [parent, last] = [document.getIn(path.slice(0, -1), true), path.at(-1)];
        const node = isMap(parent)
            ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === last)?.key
            : isSeq(parent) && parent.items[Number(last)];
        return (node as YAML.Node | undefined)?.range?.[0] ?? this.offsetOf(path.slice(0, -1));
    }
}

/** The top of each document. */
export function readSpots(text: string, what: string, skipped: Skipped, options?: YamlOptions): Spot[] {
    const file = parseYaml(text, what, options);
    const position = (offset: number) => file.position(offset);
    return file.documents.map(
        (document) => new Spot({ what, document, position, skipped }, [], document.toJS({ maxAliasCount: -1 })),
    );
}
