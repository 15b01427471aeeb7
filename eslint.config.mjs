import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import path from "node:path";
import typescript from "typescript-eslint";

/** Why `from` may not import `to`, both as path segments below the root; nothing when it may. */
function forbidden(from, to) {
    if (to[0] === "tests") return "The package does not import its tests.";
    if (from[0] === "examples") return to[1] === from[1] ? undefined : "Examples import the package by its name.";
    if (from[0] !== "providers") return undefined;
    if (to[0] !== "providers") return "Providers do not import the SDK.";
    return ["core", "util"].includes(to[1]) || to[1] === from[1] ? undefined : "A provider imports the core, never another system.";
}

const layers = {
    create(context) {
        const segments = (file) => path.relative(import.meta.dirname, file).split(path.sep);
        const check = (source) => {
            if (!source?.value?.startsWith?.(".")) return;
            const target = path.resolve(path.dirname(context.filename), source.value);
            const message = forbidden(segments(context.filename), segments(target));
            if (message) context.report({ node: source, message });
        };
        return {
            "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration": (n) => check(n.source),
            "CallExpression[callee.name='require']": (node) => check(node.arguments[0]),
        };
    },
};

export default defineConfig(
    { ignores: ["dist", "reference"] },
    js.configs.recommended,
    typescript.configs.recommended,
    {
        rules: {
            eqeqeq: ["error", "smart"],
            "no-undef": "off",
            // Clients and large libraries load on first use, with `require`.
            "@typescript-eslint/no-require-imports": "off",
            "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
        },
    },
    {
        files: ["sdk/**/*.ts", "providers/**/*.ts"],
        extends: [typescript.configs.recommendedTypeCheckedOnly],
        languageOptions: { parserOptions: { projectService: true } },
    },
    {
        files: ["sdk/**", "providers/**"],
        ignores: ["providers/util/zod.ts"],
        rules: { "no-restricted-imports": ["error", { name: "zod", message: "Import providers/util/zod." }] },
    },
    {
        files: ["sdk/**", "providers/**", "examples/**"],
        plugins: { project: { rules: { layers } } },
        rules: { "project/layers": "error" },
    },
);
