/** RFC 6902, with errors that give the line and never quote the document, which holds keys. */
import { isDeepStrictEqual } from "node:util";
import { isBag, type Bag } from "../../util/values";
import { problemAt } from "./documents";

/** Each `copy` can double the document. */
const MOST_COPIED = 100_000;

const count = (value: unknown): number =>
    isBag(value) || Array.isArray(value) ? Object.values(value).reduce<number>((sum, one) => sum + count(one), 1) : 1;

export function applyOperations(document: Bag, operations: Bag[]): Bag {
    const root = structuredClone(document);
    let copied = 0;
    for (const operation of operations) {
        const at = (field: "path" | "from") => new Slot(root, operation, field);
        const value = () => {
            if ("value" in operation) return structuredClone(operation.value);
            throw problemAt(operation, "the operation has no value");
        };
        switch (operation.op) {
            case "add":
                at("path").add(value());
                break;
            case "remove":
                at("path").remove();
                break;
            case "replace":
                at("path").replace(value());
                break;
            case "move": {
                const moved = at("from").remove();
                at("path").add(moved);
                break;
            }
            case "copy":
                copied += count(at("from").get());
                if (copied > MOST_COPIED) throw problemAt(operation, `the patch copies over ${MOST_COPIED} values`);
                at("path").add(structuredClone(at("from").get()));
                break;
            case "test":
                if (!isDeepStrictEqual(at("path").get(), value())) throw problemAt(operation, "the test does not hold");
                break;
            default:
                throw problemAt(operation, "op must be add, remove, replace, move, copy or test");
        }
    }
    return root;
}

/** The place that a JSON pointer names. */
class Slot {
    private readonly parent: Bag | unknown[];
    private readonly key: string;
    private readonly missing: () => Error;

    constructor(root: Bag, operation: Bag, field: "path" | "from") {
        const pointer = operation[field];
        if (typeof pointer !== "string" || !pointer.startsWith("/"))
            throw problemAt(operation, `${field} must be like /machine/install/disk`);
        this.missing = () => problemAt(operation, `the config has no ${pointer}, or not its parent`);
        const keys = pointer.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
        const parent = keys.slice(1, -1).reduce<unknown>((value, key) => this.child(value, key), root);
        this.key = keys.at(-1) ?? "";
        if ((!isBag(parent) && !Array.isArray(parent)) || this.key === "__proto__") throw this.missing();
        this.parent = parent;
    }

    get(): unknown {
        return this.child(this.parent, this.key);
    }

    add(value: unknown): void {
        const { parent, key } = this;
        if (!Array.isArray(parent)) parent[key] = value;
        else if (key === "-") parent.push(value);
        else if (/^\d+$/.test(key) && Number(key) <= parent.length) parent.splice(Number(key), 0, value);
        else throw this.missing();
    }

    replace(value: unknown): void {
        // Talos lets `replace` set a field that is not there yet.
        if (Array.isArray(this.parent)) this.remove();
        this.add(value);
    }

    remove(): unknown {
        const value = this.get();
        if (Array.isArray(this.parent)) this.parent.splice(Number(this.key), 1);
        else delete this.parent[this.key];
        return value;
    }

    private child(value: unknown, key: string): unknown {
        const mayHold = isBag(value) || (Array.isArray(value) && key !== "length");
        if (mayHold && Object.hasOwn(value, key)) return (value as Bag)[key];
        throw this.missing();
    }
}
