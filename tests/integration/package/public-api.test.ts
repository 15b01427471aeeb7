import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import path from "node:path";
import { projectFolder } from "../../support/engine";
import { compile } from "../../support/package";
import { ROOT } from "../../support/paths";
import { ENTRY_POINTS, reportFile, reportOf } from "../../support/public-api";

describe("the public API", function () {
    this.timeout(300_000);

    for (const entry of ENTRY_POINTS) {
        it(`of ${entry} is as its report says; npm run api accepts a change`, () =>
            assert.equal(reportOf(entry), readFileSync(reportFile(entry), "utf8")));
    }

    it("still compiles the examples of the first release", async () => {
        const folder = projectFolder();
        cpSync(path.join(ROOT, "tests/fixtures/release-1"), path.join(folder, "examples"), { recursive: true });
        await assert.doesNotReject(compile(folder));
    });
});
