import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { projectFolder } from "../../support/engine";
import { compile, devTool, snippetsOf } from "../../support/package";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";

const pages = [
    "README.md",
    ...readdirSync(path.join(ROOT, "docs"), { recursive: true }).map((page) => `docs/${page}`),
].filter((page) => page.endsWith(".md"));

describe("the manual", function () {
    this.timeout(300_000);

    it("has snippets and examples that compile against the built package", async () => {
        const folder = projectFolder();
        cpSync(path.join(ROOT, "examples"), path.join(folder, "examples"), { recursive: true });
        for (const page of pages) {
            // The blocks of a page are one program.
            writeFileSync(
                path.join(folder, `${page.replaceAll("/", "-")}.ts`),
                `${snippetsOf(page, "ts").join("\n")}\nexport {};`,
            );
        }
        await assert.doesNotReject(compile(folder));
    });

    it("has a doc comment on everything public, from which the reference builds", async () => {
        const out = scratchFolder("reference");
        await run(devTool("typedoc"), ["--out", out], { cwd: ROOT });
        assert.ok(readdirSync(path.join(out, "classes")).some((page) => page.endsWith(".Volume.html")));
    });

    it("links only to files that exist, and the README to every page", () => {
        const linksOf = (page: string) =>
            [...readFileSync(path.join(ROOT, page), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) =>
                path.join(path.dirname(page), link),
            );
        assert.deepEqual(
            pages.flatMap(linksOf).filter((link) => !existsSync(path.join(ROOT, link))),
            [],
        );
        assert.deepEqual(
            pages.filter((page) => !["README.md", ...linksOf("README.md")].includes(page)),
            [],
        );
    });
});
