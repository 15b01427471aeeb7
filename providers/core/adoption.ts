/** How an object that is to be adopted differs from what is declared. */
import { differences, pathInWords } from "../util/differences";
import { asJson } from "../util/values";
import type { Shape } from "./attempt";
import type { Change } from "./forecast";
import type { Job } from "./job";
import { isSecretField, valuesInWords } from "./secrecy";
import type { Verdict } from "./verdict";

/** From what the server has to what is declared. */
export function changesByAdopting({ definition, want, seen, view, declared }: Job): Change[] {
    const contrasts: Partial<Record<string, (live: never, declared: never) => Change[]>> = definition.contrast ?? {};
    return Object.entries(asJson(definition.drift?.(want, seen, view) ?? {})).flatMap(([input, live]) => {
        const meant = asJson(declared[input] ?? want[input]);
        const within = contrasts[input]?.(live as never, meant as never) ?? [];
        if (within.length > 0) return within;
        return differences(live, meant, [input]).map((difference) => ({
            ...difference,
            isPublic: !isSecretField(definition, difference.path),
        }));
    });
}

/** Why the last reading cannot be adopted exactly. Nothing if it can. */
export function mismatchOf(job: Job, verdict: Verdict<Shape>): string | undefined {
    const { definition, want, seen, imports } = job;
    if (seen === undefined) return "there is none to adopt. Check its name, or remove adopt or import to create it";
    if (imports !== undefined && ![job.key, definition.identity.id?.(want, seen)].includes(imports))
        return `the import option names "${imports}", but the inputs describe another ${definition.noun}`;
    const found = changesByAdopting(job).map((change) => {
        const [live, declared] = valuesInWords(change, job.marked, job.reporter.secrets) ?? [];
        return `${pathInWords(change.path)} ${live ? `is ${live}, not ${declared}` : "has another value"}`;
    });
    if (found.length === 0 && verdict.kind === "act" && !verdict.marksOnly)
        found.push(`it would have to ${verdict.step}`);
    if (found.length === 0 && verdict.kind === "failed") found.push(verdict.reason);
    if (found.length === 0) return undefined;
    return `it is not as declared, so it was not adopted: ${found.join("; ")}. Declare it as it is, or use adopt: true to change it`;
}
