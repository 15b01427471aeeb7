/** What has changed in the parts that Pulumi's own diff shows as `[secret] => [secret]`. */
import type { Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { secretFields } from "../../core/fields";
import type { Change, Outlook } from "../../core/forecast";
import { differences, pathsOverlap, type Path } from "../../util/differences";
import { valuesAt } from "../../util/values";
import { changedKeys } from "./first-boot";

/** A list that holds a secret is secret as a whole. */
const wholeOf = (path: string[]) => (path.includes("*") ? path.slice(0, path.indexOf("*")) : path);

const listAround = (path: Path) => wholeOf(path.map((key) => (typeof key === "number" ? "*" : key)));

export function hiddenChanges(
    inputs: Definition["inputs"],
    after: object,
    { before: state, marked }: Pick<Outlook<Shape>, "before" | "marked">,
): Change[] {
    if (!state) return [];
    const before = state.inputs;
    const secrets = secretFields(inputs).filter(
        ({ path, where }) =>
            (!where || valuesAt(after, where.path)[0] === where.is) && valuesAt([before, after], ["*", ...path]).length,
    );
    const wholes = [...secrets.map(({ path }) => wholeOf(path)), ...marked.map(listAround)];
    const isWithin = (whole: Path, path: Path) => whole.length < path.length && pathsOverlap(whole, path);
    return differences(before, after)
        .flatMap(changedKeys)
        .filter(({ path }) => path[0] !== "connection" && wholes.some((whole) => isWithin(whole, path)))
        .map((change) => ({ ...change, isPublic: !secrets.some(({ path }) => pathsOverlap(path, change.path)) }));
}
