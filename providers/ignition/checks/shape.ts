/** The checks that follow from the table of fields alone. */
import { isBag, type Bag } from "../../util/values";
import { butaneName, CONFIG, RIVAL_LISTS, type Config, type Field } from "../fields";
import { at } from "../places";
import type { Report } from "../report";

function eachField(node: unknown, field: Field, visit: (owner: Bag, name: string, field: Field) => void): void {
    if (Array.isArray(node) && field.item) for (const item of node) eachField(item, field.item, visit);
    if (!isBag(node)) return;
    for (const [name, child] of Object.entries(field.fields ?? {})) {
        visit(node, name, child);
        eachField(node[name], child, visit);
    }
}

export function checkRequired(config: Config, report: Report): void {
    eachField(config, CONFIG, (owner, name, { required }) => {
        const value = owner[name] as string | unknown[] | undefined;
        if (required && !value?.length) report.error(at(owner), `"${butaneName(name)}" is required`);
    });
}

export function checkDuplicates(config: Config, report: Report): void {
    eachField(config, CONFIG, (owner, name, field) => {
        if (!field.identity) return;
        const seen = new Map<unknown, string>();
        for (const list of RIVAL_LISTS.find((names) => names.includes(name)) ?? [name]) {
            for (const [index, item] of ((owner[list] ?? []) as unknown[]).entries()) {
                const identity = field.identity(item);
                const place = isBag(item) ? at(item) : at(owner, list);
                const first = seen.get(identity);
                if (first) report.error(place, `${isBag(item) ? "" : `item ${index} `}repeats ${first}`);
                else if (identity !== undefined)
                    seen.set(identity, isBag(item) ? place.path : `${place.path}[${index}]`);
            }
        }
    });
}
