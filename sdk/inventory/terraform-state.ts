/** A Terraform state file: which objects it manages, and what it calls them. */
import { ConfirmedError } from "../../providers/util/errors";
import { inWords, schemaProblems } from "../../providers/util/parse";
import { readTextFile } from "../../providers/util/text";
import { valuesAt, type Bag } from "../../providers/util/values";
import * as z from "../../providers/util/zod";

const instance = z.looseObject({
    index_key: z.union([z.string(), z.number()]).optional(),
    attributes: z.record(z.string(), z.unknown()).optional(),
});

const stateFile = z.looseObject({
    version: z.literal(4, { error: "must be 4, as Terraform writes since 0.12" }),
    resources: z.array(
        z.looseObject({
            module: z.string().optional(),
            mode: z.string(),
            type: z.string(),
            name: z.string(),
            instances: z.array(instance),
        }),
    ),
});

export interface Managed {
    /** As `terraform state rm` takes it. */
    address: string;
    type: string;
    label: string;
    attributes: Bag;
    /** The first text at any of these dotted paths, since providers have moved their attributes. */
    text(...paths: string[]): string | undefined;
}

export function readState(file: string): Managed[] {
    const text = readTextFile(file, "the Terraform state");
    let json: unknown;
    try {
        json = JSON.parse(text);
    } catch {
        // The parser's message would quote the file, which holds secrets.
        throw new ConfirmedError(`${file} is not JSON, or is cut short. Save it again with \`terraform state pull\``);
    }
    const [problem] = schemaProblems(stateFile, json);
    if (problem) throw new ConfirmedError(`${file} is not a Terraform state: ${inWords(problem)}`);
    const managed = (json as z.output<typeof stateFile>).resources.filter(({ mode }) => mode === "managed");
    return managed.flatMap(({ module, type, name, instances }) =>
        instances.map(({ index_key: key, attributes = {} }) => {
            const modules = module?.replaceAll("module.", "").match(/[^.[\]"]+/g) ?? [];
            const own = modules.length > 0 && /^(this|main|default)$/.test(name) ? [] : [name];
            return {
                address: `${module ? `${module}.` : ""}${type}.${name}${key === undefined ? "" : `[${JSON.stringify(key)}]`}`,
                type,
                label: [...modules, ...own, ...(key === undefined ? [] : [key])].join("-"),
                attributes,
                text: (...paths) =>
                    paths
                        .flatMap((path) => valuesAt(attributes, path))
                        .find((value): value is string => typeof value === "string" && value !== ""),
            };
        }),
    );
}
