/** From Butane's YAML to a typed config that knows where each field was written. */
import type * as YAML from "yaml";
import { ConfirmedError } from "../util/errors";
import type { Bag } from "../util/values";
import { parseYaml, yamlLibrary } from "../util/yaml";
import { DIALECTS, upgradeHint, type Dialect } from "./dialect";
import { butaneName, CONFIG, type Config, type Field } from "./fields";
import { at, placed, type Place } from "./places";
import type { Report } from "./report";
import { readScalar, isNull } from "./scalars";

export interface Source {
    config: Config;
    dialect: Dialect;
}

/** `main` is the dialect of the config that this text is a snippet of. */
export function readButane(text: string, what: string, report: Report, main?: Dialect): Source {
    // What a scalar means depends on its field, so all are parsed as text.
    const file = parseYaml(text, what, {
        schema: "failsafe",
        merge: false,
        resolveKnownTags: false,
    });
    const placeOf = (node: unknown, path: string): Place => ({
        position: () => `${what}, ${file.position((node as Partial<YAML.Node> | null)?.range?.[0] ?? 0)}`,
        path,
    });
    const [document, second] = file.documents;
    if (!document && main) return { config: {}, dialect: main };
    if (!document) throw new ConfirmedError(`${what} is empty. It starts with "variant" and "version"`);
    if (second) report.refuse(placeOf(second.contents, ""), "a second YAML document. Pass it as one of the snippets");

    const reader = new Reader(document, placeOf, report);
    const dialect = chooseDialect(reader.header(), report, main);
    const { variant, version, ...config } = reader.config(dialect);
    return { config, dialect };
}

function chooseDialect(header: Config, report: Report, main: Dialect | undefined): Dialect {
    const { variant = main?.variant, version = main?.version } = header;
    if (variant === undefined) {
        report.refuse(at(header), '"variant" is missing: give fcos or flatcar. Ignition JSON needs no translation');
    }
    if (main && variant !== main.variant)
        report.refuse(at(header, "variant"), `must be ${main.variant}, as in the config`);
    const versions = DIALECTS.filter((dialect) => dialect.variant === variant);
    if (versions.length === 0) report.refuse(at(header, "variant"), "must be fcos or flatcar");
    const supported = versions.map((dialect) => dialect.version).join(", ");
    const problem = version === undefined ? '"version" is missing' : "is not supported";
    return (
        versions.find((dialect) => dialect.version === version) ??
        report.refuse(at(header, "version"), `${problem}. The versions of ${variant} are ${supported}`)
    );
}

/** Ignores the differences between `wipe_table`, `wipeTable` and `wipe-table`. */
const loosely = (key: string) => key.toLowerCase().replace(/[^a-z0-9]/g, "");

class Reader {
    private readonly yaml = yamlLibrary();
    private readonly targets = new Map<YAML.Alias, YAML.Node | undefined>();
    private dialect: Dialect | undefined;

    constructor(
        private readonly document: YAML.Document.Parsed,
        private readonly placeOf: (node: unknown, path: string) => Place,
        private readonly report: Report,
    ) {
        // The library's own `resolve` walks the whole document for each alias.
        const anchors = new Map<string, YAML.Node>();
        this.yaml.visit(document, {
            Node: (_, node) => {
                if (this.yaml.isAlias(node)) this.targets.set(node, anchors.get(node.source));
                else if (node.anchor) anchors.set(node.anchor, node);
            },
        });
    }

    /** Only `variant` and `version`, which say how to read the rest. */
    header(): Config {
        const { contents } = this.document;
        const place = this.placeOf(contents, "");
        if (!this.yaml.isMap(contents)) {
            this.report.refuse(
                place,
                'must be YAML with "variant" and "version". Pass the text of a file, not its path',
            );
        }
        const { variant, version } = CONFIG.fields as Record<"variant" | "version", Field>;
        return this.object(contents, { variant, version }, place);
    }

    config(dialect: Dialect): Config {
        this.dialect = dialect;
        const { contents } = this.document;
        return this.value(contents, CONFIG, this.placeOf(contents, "")) as Config;
    }

    private resolve(node: unknown): unknown {
        return this.yaml.isAlias(node) ? this.targets.get(node) : node;
    }

    private value(written: unknown, field: Field, place: Place): unknown {
        const { isMap, isScalar, isSeq } = this.yaml;
        const node = this.resolve(written);
        this.report.count(place, isScalar(node) ? String(node.value).length : 0);
        if (node == null || (isScalar(node) && isNull(node))) return undefined;
        const refuse = (reason: string) => void this.report.error(place, reason);
        if (field.fields) return isMap(node) ? this.object(node, field.fields, place) : refuse("must be a map of keys");
        if (field.item) return isSeq(node) ? this.list(node, field.item, place) : refuse("must be a list");
        return isScalar(node) ? readScalar(node, field, refuse) : refuse("must be a single value, not a list or a map");
    }

    private list(node: YAML.YAMLSeq, item: Field, { path }: Place): unknown[] {
        return node.items
            .map((child, index) => this.value(child, item, this.placeOf(child, `${path}[${index}]`)))
            .filter((value) => value !== undefined);
    }

    private object(node: YAML.YAMLMap, fields: Record<string, Field>, own: Place): Bag {
        const values: Bag = {};
        const places: Record<string, Place> = {};
        for (const [key, pair] of this.pairs(node, own)) {
            const name = Object.keys(fields).find((candidate) => butaneName(candidate) === key);
            const field = name && fields[name];
            const place = this.placeOf(pair.key, field ? [own.path, key].filter(Boolean).join(".") : own.path);
            if (!field) this.unknownKey(key, fields, place);
            else if (this.isInDialect(name, field, place)) {
                const value = this.value(pair.value, field, place);
                if (value !== undefined) values[name] = value;
                places[name] = place;
            }
        }
        return placed(values, own, places);
    }

    /** A map's own pairs, then those that `<<` brings in. */
    private pairs(node: YAML.YAMLMap, place: Place, found = new Map<string, YAML.Pair>()): Map<string, YAML.Pair> {
        const { isMap, isScalar, isSeq } = this.yaml;
        const inherited: unknown[] = [];
        for (const pair of node.items) {
            this.report.count(place);
            const key = this.resolve(pair.key);
            const name = isScalar(key) ? String(key.value) : "";
            if (name === "<<") inherited.push(this.resolve(pair.value));
            else if (!found.has(name)) found.set(name, pair);
        }
        for (const source of inherited.flatMap((value) => (isSeq(value) ? value.items : [value]))) {
            const map = this.resolve(source);
            if (isMap(map)) this.pairs(map, place, found);
            else this.report.error(this.placeOf(source, place.path), "<< takes a map, or a list of maps");
        }
        return found;
    }

    private isInDialect(name: string, { since = 0, fcosOnly }: Field, place: Place): boolean {
        if (!this.dialect) return true;
        const { variant, version, revision } = this.dialect;
        const ignored = `unknown key in ${variant} ${version}`;
        if (fcosOnly && variant !== "fcos") {
            // Ignoring it would lock the volume with another key than the one asked for.
            if (name === "clevis") this.report.error(place, "Flatcar does not support clevis");
            else this.report.warn(place, `${ignored}: it is for fcos only`);
            return false;
        }
        if (since > revision) this.report.warn(place, `${ignored}: it ${upgradeHint(this.dialect, since)}`);
        return since <= revision;
    }

    private unknownKey(key: string, fields: Record<string, Field>, place: Place): void {
        if (!this.dialect) return;
        const known = Object.keys(fields).map(butaneName);
        const meant = known.find((name) => loosely(name) === loosely(key));
        // A wrongly indented secret can end up as a key.
        const shown = /^[\w-]{1,32}$/.test(key) ? ` "${key}"` : "";
        const hint = meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(", ")}`;
        this.report.warn(place, `unknown key${shown}. ${hint}`);
    }
}
