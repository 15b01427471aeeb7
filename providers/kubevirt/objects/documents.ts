import { ConfirmedError } from "../../util/errors";
import { readDocuments } from "../../util/kubernetes-yaml";
import { isBag, type Bag } from "../../util/values";

/** The objects in a file, with each `List` opened. */
export function readObjects(text: string, what: string): Bag[] {
    const open = (object: unknown): Bag[] => {
        if (!isBag(object)) throw new ConfirmedError(`${what}: an item of a List is not an object`);
        const { kind, items } = object;
        return typeof kind === "string" && kind.endsWith("List") && Array.isArray(items)
            ? items.flatMap(open)
            : [object];
    };
    return readDocuments(text, what).flatMap(open);
}
