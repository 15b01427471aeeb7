import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../../support/cleanup";
import { projectFolder } from "../../support/engine";
import { resourcePages } from "../../support/field-tables";
import { compile, devTool, snippetsOf } from "../../support/package";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";
import { SYSTEMS } from "../../support/systems";

const pages = [
    "README.md",
    ...readdirSync(path.join(ROOT, "docs"), { recursive: true }).map((page) => `docs/${page}`),
].filter((page) => page.endsWith(".md"));

interface Link {
    page: string;
    file: string;
    anchor?: string;
}

const proseOf = (page: string) => readFileSync(path.join(ROOT, page), "utf8").replace(/^ *```.*?^ *```$/gms, "");

function linksOf(page: string): Link[] {
    return [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
        page,
        file: target ? path.join(path.dirname(page), target) : page,
        anchor,
    }));
}

/** As GitHub makes them from the headings. */
function anchorsOf(page: string): string[] {
    return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
        heading
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-"),
    );
}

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

    it("links only to files and headings that exist", () => {
        const isBroken = ({ file, anchor }: Link) =>
            !existsSync(path.join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
        assert.deepEqual(pages.flatMap(linksOf).filter(isBroken), []);
    });

    it("leads from the README to every page", () => {
        const reached = new Set(["README.md"]);
        for (const page of reached) for (const { file } of linksOf(page)) if (pages.includes(file)) reached.add(file);
        assert.deepEqual(
            pages.filter((page) => !reached.has(page)),
            [],
        );
    });

    describe("a resource's page", () => {
        let resources: ReturnType<typeof resourcePages>;
        before(() => (resources = resourcePages()));

        it("has the tables that the doc comments give", () => {
            const stale = resources.filter(({ text, current }) => text !== current).map(({ page }) => page);
            assert.deepEqual(stale, [], "Run `npm run docs:fields`");
        });

        it("opens with an example, and says when it is confirmed and what changes do", () => {
            for (const { page, name, text } of resources) {
                assert.ok(text.split("\n## ")[0].includes(`new ${name}(`), `${page} opens with no example`);
                for (const section of ["when-it-is-confirmed", "changes"])
                    assert.ok(anchorsOf(page).includes(section), `${page} has no section ${section}`);
            }
        });

        it("is listed on its system's page, and is of a resource that exists", () => {
            const listed = SYSTEMS.flatMap((system) =>
                linksOf(`docs/${system}.md`).filter(({ file }) => file.startsWith(`docs/${system}/`)),
            );
            assert.deepEqual(new Set(listed.map(({ file }) => file)), new Set(resources.map(({ page }) => page)));
        });
    });
});
