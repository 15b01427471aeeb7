// ESLint rules for who may import whom. docs/architecture.md has the table.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import ts from "typescript";

const SHARED = ["core", "util"];
const SYSTEMS = ["libvirt", "ignition", "talos", "juju", "kubevirt"];

const relative = (file) => path.relative(import.meta.dirname, file);

/** Why `from` may not import `to`, both as path segments below the root; nothing when it may. */
function forbidden([top, folder, part], [toTop, toFolder, toPart]) {
    if (toTop === "tests") return "The package does not import its tests.";
    if (top === "examples") return toFolder === folder ? undefined : "Examples import the package by its name.";
    if (top === "providers" && toTop !== "providers") return "Providers do not import the SDK.";
    if (folder === "util" && toFolder !== "util") return "Plumbing imports only plumbing.";
    if (toFolder === folder) {
        const mayUseResources = top === "sdk" || ["resources", "functions", "inventory", "catalog.ts"].includes(part);
        return toPart === "resources" && !mayUseResources ? "What resources share imports none of them." : undefined;
    }
    const isBound = top === "providers" || SYSTEMS.includes(folder);
    return isBound && !SHARED.includes(toFolder) ? "A system imports the core, never another system." : undefined;
}

function resolve(file, specifier) {
    const target = path.resolve(path.dirname(file), specifier);
    return [`${target}.ts`, path.join(target, "index.ts")].find(existsSync) ?? target;
}

const imports = new Map();

function importsOf(file) {
    if (!imports.has(file)) {
        const text = file.endsWith(".ts") && existsSync(file) ? readFileSync(file, "utf8") : "";
        const specifiers = ts.preProcessFile(text, true, true).importedFiles.map(({ fileName }) => fileName);
        imports.set(
            file,
            specifiers.filter((one) => one.startsWith(".")).map((one) => resolve(file, one)),
        );
    }
    return imports.get(file);
}

/** The shortest chain of imports from one file to another. Imports of types and lazy ones count. */
function chain(from, to) {
    const chains = new Map([[from, [from]]]);
    for (const [file, way] of chains) {
        for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...way, next]);
    }
    return chains.get(to);
}

/** A rule from a function that says what is wrong with one import. */
const onImports = (complain) => ({
    create(context) {
        const check = (node) => {
            const message = typeof node?.value === "string" && complain(context.filename, node.value);
            if (message) context.report({ node, message });
        };
        return {
            "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration": (n) => check(n.source),
            "CallExpression[callee.name='require']": (node) => check(node.arguments[0]),
        };
    },
});

const segments = (file) => relative(file).split(path.sep);

export const rules = {
    layers: onImports((file, name) => name.startsWith(".") && forbidden(segments(file), segments(resolve(file, name)))),
    "no-circle": onImports((file, name) => {
        const circle = name.startsWith(".") && chain(resolve(file, name), file);
        return circle && `This import closes a circle: ${circle.map(relative).join(" → ")}`;
    }),
    "no-private-file": onImports(
        (_, name) => /^[^.].*\/(lib|dist|src|runtime)\//.test(name) && "Use the package's public entry points.",
    ),
};
