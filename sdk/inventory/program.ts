/** An inventory as a program, and as plain data. */
import { Call, Listed, mapParts, OutputOf, Withheld, type Inventory } from "../../providers/core/inventory";
import { namePath } from "../../providers/core/naming";
import { ConfirmedError } from "../../providers/util/errors";
import { asJson, type Bag } from "../../providers/util/values";
import { definitionOf } from "../core/catalogs";
import type { Listing } from "./listing";
import { asLogicalName, camelCase, logicalNames, Names, variableNames } from "./names";
import { comment, quoted, sourceOf } from "./source";

const classOf = ({ token }: Listed) => token.split(":")[1] ?? "";

/** Each after those that it refers to. */
function inOrder(resources: Listed[]): { ordered: Listed[]; used: Set<Listed> } {
    const [ordered, used, open] = [new Set<Listed>(), new Set<Listed>(), new Set<Listed>()];
    const visit = (resource: Listed) => {
        if (ordered.has(resource)) return;
        if (open.has(resource)) throw new ConfirmedError(`"${resource.label}" is part of a dependency cycle`);
        open.add(resource);
        mapParts([resource.args, resource.options], (leaf) => {
            const other = leaf instanceof OutputOf ? leaf.resource : leaf;
            if (other instanceof Listed) visit((used.add(other), other));
        });
        ordered.add(resource);
    };
    resources.forEach(visit);
    return { ordered: [...ordered], used };
}

class Writer {
    readonly logical = new Map<Listed, string>();
    /** By config key. Nothing where the value is not known. */
    readonly secrets = new Map<string, string | undefined>();
    private readonly variables = new Map<Listed, string>();
    private readonly keys = new Map<string, string>();
    private readonly free = { keys: new Names(), variables: variableNames(), logical: logicalNames() };

    keyOf({ label, value }: Withheld): string {
        const identity = JSON.stringify([label, value]);
        const key = this.keys.get(identity) ?? this.free.keys.take([camelCase(label, "secret")]);
        this.keys.set(identity, key);
        this.secrets.set(key, value);
        return key;
    }

    statement(resource: Listed, isUsed: boolean): string {
        const { token, label, options, exports } = resource;
        const scope = [resource.args.pool, resource.args.model].find((one) => one instanceof Listed)?.label;
        const choices = [label, ...(scope ? [`${scope}-${label}`] : [])].map(asLogicalName);
        const name = this.free.logical.for(token).take(choices, "-");
        this.logical.set(resource, name);
        const stem = camelCase(name, classOf(resource));
        if (isUsed) this.variables.set(resource, this.free.variables.take([stem, stem + classOf(resource)]));

        const bound =
            exports.length > 0
                ? `export const { ${exports.join(", ")} } = `
                : isUsed
                  ? `const ${this.variables.get(resource)} = `
                  : "";
        const lead = `${bound}new ${token.replace(":", ".")}(${quoted(name)}, `;
        const hasOptions = Object.values(options).some((option) => option !== undefined);
        const tail = `${hasOptions ? `, ${sourceOf(options, this.special)}` : ""});\n`;
        const args = sourceOf(withoutUsualName(resource, name), this.special, "", lead.length + tail.length - 1);
        return resource.notes.map((note) => comment(`${note}.`)).join("") + lead + args + tail;
    }

    private readonly special = (leaf: unknown): string | undefined => {
        if (leaf instanceof Withheld) return `config.requireSecret(${quoted(this.keyOf(leaf))})`;
        if (leaf instanceof OutputOf) return `${this.variables.get(leaf.resource)}.${leaf.output}`;
        return leaf instanceof Listed ? this.variables.get(leaf) : undefined;
    };
}

function withoutUsualName({ token, args }: Listed, logicalName: string): Bag {
    const naming = definitionOf(token)?.identity.naming;
    const isUsual = naming && !naming.random && namePath(naming) === "name" && naming.from(logicalName) === args.name;
    return isUsual ? { ...args, name: undefined } : args;
}

function importsFor(resources: Listed[], hasSecrets: boolean): string {
    const modules = new Set(hasSecrets ? ["pulumi"] : []);
    const visit = (value: unknown): void => {
        if (value instanceof Call) modules.add(value.callee.split(".")[0] ?? "");
        const isOpaque = value instanceof Listed || value instanceof OutputOf;
        if (typeof value === "object" && value !== null && !isOpaque) Object.values(value).forEach(visit);
    };
    for (const { args } of resources) visit(args);
    for (const { token } of resources) modules.add(token.split(":")[0] ?? "");
    const from = (name: string) => ({ pulumi: "@pulumi/pulumi", fs: "node:fs" })[name] ?? `pulumi-confirmed/${name}`;
    const lines = [...modules].toSorted((one, other) => (from(one) < from(other) ? -1 : 1));
    return lines.map((name) => `import * as ${name} from "${from(name)}";\n`).join("");
}

export function listingOf({ resources, notes }: Inventory): Listing {
    const { ordered, used } = inOrder(resources);
    const writer = new Writer();
    const statements = ordered.map((resource) => writer.statement(resource, used.has(resource)));
    const isLong = (statement = "") => statement.trimEnd().includes("\n");
    const startsGroup = (at: number) =>
        ordered[at]?.token !== ordered[at - 1]?.token || isLong(statements[at]) || isLong(statements[at - 1]);
    const hasSecrets = writer.secrets.size > 0;
    const program = [
        notes.map((note) => comment(`${note}.`)).join(""),
        importsFor(ordered, hasSecrets),
        hasSecrets ? "\nconst config = new pulumi.Config();\n" : "",
        ...statements.map((statement, at) => (startsGroup(at) ? `\n${statement}` : statement)),
    ];

    const plain = (leaf: unknown) => {
        if (leaf instanceof Withheld) return { secret: writer.keyOf(leaf) };
        const [target, output] = leaf instanceof OutputOf ? [leaf.resource, leaf.output] : [leaf];
        return target instanceof Listed ? { type: target.token, name: writer.logical.get(target), output } : leaf;
    };
    return {
        program: program.join(""),
        resources: ordered.map((resource) => ({
            type: resource.token,
            name: writer.logical.get(resource) ?? "",
            inputs: asJson(mapParts(resource.args, plain)) as Bag,
        })),
        secrets: Object.fromEntries(writer.secrets),
        notes,
    };
}
