import { parseLeniently, schemaProblems, type Problem } from "../util/parse";
import { guarded, unlessUnknown } from "../util/unknown";
import { stringsIn, valuesAt, type Bag } from "../util/values";
import * as z from "../util/zod";
import type { Definition } from "./definition";
import { secretFields } from "./fields";

/** All that is wrong with a resource's inputs, as far as they are known. */
export async function problemsOf(definition: Definition, declared: Bag): Promise<Problem[]> {
    const problems = schemaProblems(definition.inputs, declared);
    if (problems.length > 0) return problems;
    const want = guarded(parseLeniently(definition.inputs, declared));
    const found = await Promise.all((definition.rules ?? []).map((rule) => unlessUnknown(() => rule(want), undefined)));
    return found.filter((problem) => problem !== undefined);
}

/** The texts in the secret fields of some inputs. */
export function secretsIn(schema: z.core.$ZodType, declared: unknown): string[] {
    return secretFields(schema)
        .filter(({ where }) => !where || valuesAt(declared, where.path)[0] === where.is)
        .flatMap(({ path, secret }) =>
            stringsIn(valuesAt(declared, path).filter((value) => secret === true || secret(value))),
        );
}
