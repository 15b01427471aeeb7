/** What has changed in the parts that Pulumi's own diff shows as `[secret] => [secret]`. */
import type { Definition } from "../../core/definition";
import { secretFields } from "../../core/fields";
import type { Change } from "../../core/forecast";
import { differences, pathsOverlap, type Path } from "../../util/differences";
import { valuesAt } from "../../util/values";
import { changedKeys } from "./first-boot";

/** A list that holds a secret is secret as a whole. */
const wholeOf = (path: string[]) => (path.includes("*") ? path.slice(0, path.indexOf("*")) : path);

/** @param marked What the user marked secret. */
export function hiddenChanges<Want extends object>(
    inputs: Definition["inputs"],
    before: Want | undefined,
    after: Want,
    marked: Path[] = [],
): Change[] {
    if (!before) return [];
    const secrets = secretFields(inputs).filter(
        ({ path, where }) =>
            (!where || valuesAt(after, where.path)[0] === where.is) && valuesAt([before, after], ["*", ...path]).length,
    );
    const wholes = [...secrets.map(({ path }) => wholeOf(path)), ...marked];
    const isWithin = (whole: Path, path: Path) => whole.length < path.length && pathsOverlap(whole, path);
    return differences(before, after)
        .flatMap(changedKeys)
        .filter(({ path }) => path[0] !== "connection" && wholes.some((whole) => isWithin(whole, path)))
        .map((change) => ({ ...change, isPublic: !secrets.some(({ path }) => pathsOverlap(path, change.path)) }));
}
