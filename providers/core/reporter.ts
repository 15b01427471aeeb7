import { redact } from "../util/errors";
import { SECOND, type Clock } from "../util/time";

const PROGRESS_EVERY = 5 * SECOND;

/** All that one operation says to people. Each line names the object, since the engine does not, and holds no secret. */
export class Reporter {
    private readonly concealed = new Set<string>();
    private readonly warnings = new Set<string>();
    private progressAt: number;

    constructor(
        private readonly output: { print(line: string): void; clock: Clock },
        private readonly subject: () => string,
    ) {
        this.progressAt = output.clock.now() + PROGRESS_EVERY / 2;
    }

    readonly conceal = (secret: string): void => void this.concealed.add(secret);

    get secrets(): string[] {
        return [...this.concealed];
    }

    message(text: string): string {
        const subject = this.subject();
        // Names are in ids, which Pulumi never encrypts. Masking one that a secret repeats would only hide who is meant.
        return `${subject}: ${redact(
            text,
            this.secrets.filter((secret) => !subject.includes(secret)),
        )}`;
    }

    readonly say = (text: string): void => this.output.print(this.message(text));

    readonly progress = (text: string): void => {
        const now = this.output.clock.now();
        if (now < this.progressAt) return;
        this.progressAt = now + PROGRESS_EVERY;
        this.say(text);
    };

    readonly warn = (text: string): void => {
        if (!this.warnings.has(text)) this.output.print(`warning: ${this.message(text)}`);
        this.warnings.add(text);
    };
}
