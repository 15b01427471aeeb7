/** The lines of one resource in a preview. Each names the resource, fits a terminal and holds no secret. */
import { redact } from "../util/errors";
import type { Deployment } from "./deployment";

/** Pulumi indents by four more. */
const WIDTH = 96;
const NARROWEST = 40;
const MOST_CHANGES = 20;
const LONGEST_TEXT = 600;

export class Announcer {
    private readonly said = new Set<string>();

    constructor(
        private readonly deployment: Deployment,
        private readonly noun: string,
        private readonly logicalName: string,
        private readonly secrets: () => string[],
    ) {}

    say(text: string, level = ""): void {
        if (this.said.has(text)) return;
        this.said.add(text);
        const lead = this.lead(level);
        const fitting = new RegExp(`\\S.{0,${this.room(lead) - 1}}(?= |$)|\\S{${this.room(lead)}}`, "gu");
        for (const line of shortened(this.plain(text), LONGEST_TEXT).match(fitting) ?? [])
            this.deployment.print(lead + line);
    }

    warn(text: string): void {
        this.say(text, "warning: ");
    }

    /** One line, however much there is to tell. */
    note(text: string): void {
        this.say(shortened(this.plain(text), this.room(this.lead())));
    }

    /** Resources with the same changes share one list. */
    list(changes: string[]): void {
        if (changes.length === 0) return;
        const { lists } = this.deployment;
        const key = JSON.stringify([this.noun, changes]);
        const first = lists.get(key);
        if (first !== undefined) return this.say(`has the same changes as "${first}"`);
        lists.set(key, this.logicalName);
        for (const change of changes.slice(0, MOST_CHANGES)) this.say(change);
        if (changes.length > MOST_CHANGES) this.say(`and ${changes.length - MOST_CHANGES} more changes`);
    }

    private lead(level = ""): string {
        return `${level}${this.noun} "${this.logicalName}": `;
    }

    private room(lead: string): number {
        return Math.max(NARROWEST, WIDTH - lead.length);
    }

    /** A server's words can hold line breaks and terminal escapes. */
    private plain(text: string): string {
        const secrets = this.secrets().filter((secret) => !this.logicalName.includes(secret));
        return redact(text, secrets).replace(/[\s\p{Cc}]+/gu, " ");
    }
}

const shortened = (text: string, most: number) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
