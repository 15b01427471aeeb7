import type { Rule } from "./definition";
import { ConfirmedError } from "../util/errors";

/** A rule from a check that throws what is wrong. */
export function ruleOf<Want>(property: string, check: (want: Want) => void): Rule<Want> {
    return (want) => {
        try {
            return void check(want);
        } catch (error) {
            if (error instanceof ConfirmedError) return { property, reason: error.message };
            throw error;
        }
    };
}
