import { ConfirmedError } from "../util/errors";
import { formatSize, MiB } from "../util/size";
import type { Place } from "./places";

const MOST_FINDINGS = 50;
const MOST_VALUES = 200_000;
const MOST_BYTES = 32 * MiB;

/** What one translation has found wrong, and how much it has taken in. Findings never quote contents or URLs. */
export class Report {
    private readonly errors = new Set<string>();
    private readonly warnings = new Set<string>();
    private values = 0;
    private bytes = 0;

    constructor(private readonly strict: boolean) {}

    error(place: Place, reason: string): void {
        if (this.errors.size >= MOST_FINDINGS) throw this.failure("… and more");
        this.errors.add(finding(place, reason));
    }

    warn(place: Place, reason: string): void {
        if (this.strict) this.error(place, `${reason} (a warning, which strict makes an error)`);
        else if (this.warnings.size < MOST_FINDINGS) this.warnings.add(finding(place, reason));
    }

    /** Ends the translation at once. */
    refuse(place: Place, reason: string): never {
        throw this.failure(finding(place, reason));
    }

    /** Counts one value or local file, before it is read. Aliases can make a small text stand for a huge config. */
    count(place: Place, bytes = 0): void {
        if (++this.values > MOST_VALUES) this.refuse(place, `the config has more than ${MOST_VALUES} values`);
        this.bytes += bytes;
        if (this.bytes <= MOST_BYTES) return;
        this.refuse(place, `the config is over ${formatSize(MOST_BYTES)}. Let the guest fetch large files with source`);
    }

    /** Throws if there are errors; else gives the warnings so far. */
    settle(): string[] {
        if (this.errors.size > 0) throw this.failure();
        return [...this.warnings];
    }

    /** With the warnings, because a misspelt key is often why a field is missing. */
    private failure(...last: string[]): ConfirmedError {
        const warnings = [...this.warnings].map((warning) => `warning: ${warning}`);
        return new ConfirmedError([...this.errors, ...last, ...warnings].join("\n"));
    }
}

function finding(place: Place, reason: string): string {
    return [place.position(), place.path, reason].filter(Boolean).join(": ");
}
