import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";
import { rules } from "./eslint-imports.mjs";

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
        plugins: { project: { rules } },
        rules: { "project/layers": "error", "project/no-circle": "error", "project/no-private-file": "error" },
    },
    // A DataVolume's spec may name another DataVolume as its source.
    { files: ["sdk/kubevirt/**/data-volume.ts"], rules: { "project/no-circle": "off" } },
);
