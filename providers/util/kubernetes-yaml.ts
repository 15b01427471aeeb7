/** YAML as `kubectl` reads it. */
import type { ScalarTag } from "yaml";
import { ConfirmedError } from "./errors";
import { isBag, type Bag } from "./values";
import { readYaml, type YamlOptions } from "./yaml";

function scalar(type: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag {
    return { tag: `tag:yaml.org,2002:${type}`, default: true, test, resolve };
}

/** Kubernetes keeps YAML 1.1's booleans and integers (`yes`, `0644`), but not its dates or base-60 numbers. */
const OLDER_SCALARS = [
    scalar("bool", /^(?:y|Y|yes|Yes|YES|on|On|ON)$/, () => true),
    scalar("bool", /^(?:n|N|no|No|NO|off|Off|OFF)$/, () => false),
    scalar("int", /^[-+]?0[0-7]+$/, (text) => parseInt(text, 8)),
    scalar("int", /^[-+]?[1-9]\d*(?:_\d+)+$/, (text) => Number(text.replaceAll("_", ""))),
];

/** How Go's older YAML library reads, in Juju too. */
export const GO_YAML: YamlOptions = { schema: "core", customTags: (tags) => [...OLDER_SCALARS, ...tags] };

export function readDocuments(text: string, what: string): Bag[] {
    const documents = readYaml(text, what, GO_YAML);
    return documents.map((document, index) => {
        if (isBag(document)) return document;
        throw new ConfirmedError(`${what}: document ${index + 1} is not a mapping of keys to values`);
    });
}
