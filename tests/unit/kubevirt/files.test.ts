import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import * as kubevirt from "../../../sdk/kubevirt";
import { setMocks, valueOf } from "../../../sdk/testing";
import { scratchFolder } from "../../support/cleanup";
import { uniqueName } from "../../support/driver";
import { configMap } from "../../support/kubevirt/objects";

describe("Manifests", () => {
    let root: string;
    const at = (...files: string[]) => files.map((file) => path.join(root, file));

    before(() => {
        root = scratchFolder("files");
        const files = {
            "app/b.yml": "b",
            "app/a.yaml": "a",
            "app/c.json": "c",
            "app/.hidden.yaml": "hidden",
            "app/notes.txt": "notes",
            "app/more.yaml/d.yaml": "d",
            "odd [1]/e.yaml": "e",
            "copy/a.yaml": "a",
            "bare/notes.txt": "notes",
        };
        for (const [file, name] of Object.entries(files)) {
            mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
            writeFileSync(path.join(root, file), JSON.stringify(configMap(name)));
        }
    });

    const found = {
        "a folder, as kubectl does": [["app"], "a b c"],
        "a glob": [["app/**/*.yaml"], "a d"],
        "a path that looks like a glob": [["odd [1]", "odd [1]/e.yaml"], "e"],
        "a file once, however often it is named": [["app/a.yaml", "app/*.{yaml,json}"], "a c"],
    } as const;
    for (const [title, [files, names]] of Object.entries(found)) {
        it(`reads ${title}`, async () => {
            await setMocks();
            const { resources } = new kubevirt.Manifests(uniqueName("it"), { files: at(...files) });
            assert.equal(
                Object.keys(await valueOf(resources))
                    .join(" ")
                    .replaceAll("ConfigMap/", ""),
                names,
            );
        });
    }

    const mistakes = [
        [["app/absent.yaml"], /absent.yaml" in files: there is no such file/],
        [["app/a.yaml/b.yaml"], /b.yaml" in files: there is no such file/],
        [["app/*.toml"], /toml" in files: there is no such file/],
        [["bare"], /bare" in files: the folder has no .yaml/],
        [["app", "copy"], /ConfigMap\/a comes twice, in .*app\/a.yaml and in .*copy\/a.yaml/],
    ] as const;
    for (const [files, message] of mistakes) {
        it(`refuses the files ${files.join(" and ")}`, async () => {
            const failure = await (
                await setMocks()
            ).failureOf(() => new kubevirt.Manifests("it", { files: at(...files) }));
            assert.match(failure.message, message);
        });
    }

    it('passes waitFor: "ready" to the kinds for which that is known', async () => {
        const mocks = await setMocks();
        const objects = [configMap("a"), { apiVersion: "batch/v1", kind: "Job", metadata: { name: "a" } }];
        new kubevirt.Manifests("all", {
            yaml: objects.map((one) => JSON.stringify(one)).join("\n---\n"),
            waitFor: "ready",
        });
        const waitOf = async (kind: string) => (await mocks.resource(`all/${kind}/a`)).inputs.waitFor;
        assert.deepEqual([await waitOf("ConfigMap"), await waitOf("Job")], [undefined, "ready"]);
    });
});
