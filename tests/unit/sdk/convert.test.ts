import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { writeDocuments } from "../../../providers/talos/config/documents";
import * as talos from "../../../sdk/talos";
import { convert } from "../../../sdk/inventory";
import { setMocks } from "../../../sdk/testing";
import { scratchFolder } from "../../support/cleanup";
import { asScript } from "../../support/imported";
import { ROOT } from "../../support/paths";
import { bundle } from "../../support/talos/fixtures";
import { documentsOf } from "../../support/talos/talosctl";

const fixture = (name: string) => path.join(ROOT, "tests/fixtures/convert", name);

function fileWith(content: string | Buffer): string {
    const file = path.join(scratchFolder("convert"), "given.yaml");
    writeFileSync(file, content);
    return file;
}

describe("convert", () => {
    it("carries a bundle over with its overlays, and names each key that it cannot", async () => {
        const { resources, notes, secrets, program } = await convert(fixture("bundle.yaml"), [fixture("overlay.yaml")]);
        assert.equal(
            resources.map(({ name }) => name).join(" "),
            "shop machine-0 db web metrics sql sql-ana web-db web-metrics",
        );
        const [db, web] = resources.slice(2).map(({ inputs }) => inputs);
        assert.deepEqual(
            [db.channel, db.base, db.config],
            ["14.0", "ubuntu@22.04", { "admin-password": { secret: "dbAdminPassword" }, workers: 8 }],
        );
        assert.deepEqual(
            [web.expose, web.config["motd"], secrets],
            [true, 'say "${hello}"', { dbAdminPassword: "hunter22" }],
        );
        assert.match(program, /placement: \[machine0, (pulumi.concat\("lxd:", machine0.machineId\)(, |\])){2}/);
        assert.match(program, /banner: fs.readFileSync\(".*convert\/banner.txt", "utf8"\)/);
        assert.deepEqual(
            notes.map((note) => /line \d+: \S+/.exec(note)[0]),
            ["line 3: variables", "line 17: applications.db.annotations"],
        );
    });

    it("carries a talconfig over to a cluster whose nodes get what it declared", async () => {
        const listing = await convert(fixture("talconfig.yaml"));
        assert.match(listing.notes.join(), /^\S+ line 25: nodes.1.filenameTmpl is left out[^,]*$/);
        const secrets = { talosSecrets: writeDocuments([bundle]), proxyLogin: "me" };
        assert.deepEqual(Object.keys(listing.secrets), Object.keys(secrets));
        const mocks = await setMocks();
        new Function("pulumi", "talos", asScript({ ...listing, secrets }))(require("@pulumi/pulumi"), talos);
        const configOf = async (name: string) =>
            documentsOf((await mocks.resource(`talos:MachineConfig::home-${name}`)).inputs.config as string);
        const [[{ machine, cluster }], [worker, firewall]] = [await configOf("cp1"), await configOf("w-2")];
        assert.deepEqual(machine.network, { hostname: "cp1", nameservers: ["10.0.0.1"] });
        assert.deepEqual([machine.env, machine.nodeLabels.tier], [{ PROXY_LOGIN: "me", PRICE: "$5" }, "control"]);
        assert.deepEqual(
            [cluster.network.podSubnets, cluster.allowSchedulingOnControlPlanes],
            [["10.42.0.0/16"], true],
        );
        assert.match(machine.install.image, /metal-installer\/[\da-f]{64}:v1.11.6/);
        assert.deepEqual(
            [worker.machine.install.diskSelector, firewall.ingress],
            [{ size: ">= 100000000000" }, "block"],
        );
    });

    it("gives the same program for a file as Windows saves it", async () => {
        const text = readFileSync(fixture("talconfig.yaml"), "utf8");
        const saved = Buffer.from(`\uFEFF---\n# only a comment\n---\n${text}`.replaceAll("\n", "\r\n"), "utf16le");
        assert.deepEqual((await convert(fileWith(saved))).resources, (await convert(fileWith(text))).resources);
    });

    it("names the cause, with its line, for a file that it cannot read", async () => {
        const cases = {
            "": /is neither a Juju bundle/,
            "applications: [a]": /line 1: applications must be a mapping/,
            "applications: { a: {} }\nrelations:\n  - [a]": /line 3: relations.0 must have two endpoints/,
            "applications: { a: { expose: Yes. } }": /line 1: applications.a.expose must be true or false/,
            "applications: { a: { constraints: mem=lots } }": /application "a": constraints/,
            "applications: {\n": /line 2/,
            "nodes: []\nclusterName: a": /talosVersion is required/,
        };
        for (const [text, message] of Object.entries(cases)) await assert.rejects(convert(fileWith(text)), message);
    });
});
