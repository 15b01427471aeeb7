/** The one place that decides whether a harmful write may run. `docs/guarantees.md` gives its rules. */
import type { Harm } from "./harm";

/** Stands for every input. */
export const ALL_INPUTS = "*";

/** So that the history tester can show that it would notice. Nothing in the package turns it off. */
export const gate = { isOpen: false };

const overlap = (one: string, other: string) => `${one}.`.startsWith(`${other}.`) || `${other}.`.startsWith(`${one}.`);

/** Whether the diff showed this input to change, a refresh found it amiss, or a failed run still owes it. */
export function isAsked({ asked }: Pick<Situation, "asked">, input: string): boolean {
    return asked.some((path) => path === ALL_INPUTS || overlap(path, input));
}

export interface Situation {
    stage: "making" | "adopting" | "updating" | "deleting";
    asked: string[];
    /** A create of ours has taken effect, or may have, and is not confirmed. */
    making: boolean;
    allowsDataLoss: boolean;
    logicalName: string;
}

export function howToConsent(setting: string, logicalName: string): string {
    return (
        `If you intend that, set ${setting} and apply it to this resource alone, with ` +
        `\`pulumi up --target '**::${logicalName}'\`. Then run the command again`
    );
}

/** Why the write may not run, with a way forward. Nothing if it may. */
export function refusalOf(harm: Harm, situation: Situation): string | undefined {
    const { what, askedBy = [], unshown } = harm;
    const { stage } = situation;
    if (gate.isOpen) return undefined;
    if (harm.isLeftover)
        return situation.making
            ? undefined
            : `it would have to ${what}, but cannot prove that this resource created it`;
    if (stage === "adopting" && harm.kind === "discards")
        return `adopting it would ${what}. Declare it as it is, adopt it, and then change it`;
    const isAskedFor = harm.isShown || askedBy.some((input) => isAsked(situation, input));
    if (stage === "updating" && (unshown || !isAskedFor)) {
        const remedy = harm.byEditOnly ?? "Run `pulumi up --refresh` to review that change, or declare what is there";
        return `the update would ${what}, which its diff did not show${unshown ? `: ${unshown}` : ""}. ${remedy}`;
    }
    if (!harm.needsConsent || situation.allowsDataLoss) return undefined;
    return stage === "deleting"
        ? `deleting it would ${what}. Keep it, or remove that first. ${howToConsent("allowDataLoss: true", situation.logicalName)}`
        : `this change would ${what}. Undo it, or set allowDataLoss: true`;
}
