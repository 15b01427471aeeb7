import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { list, listTerraform, type Listing } from "../../../sdk/inventory";
import { scratchFolder } from "../../support/cleanup";
import { Stack } from "../../support/engine";
import { CANARY } from "../../support/histories/world";
import { adoptAll, asText, compileAll } from "../../support/imported";
import { manifest } from "../../support/package";
import { ROOT } from "../../support/paths";
import { tryRun } from "../../support/processes";
import { jujuSite, kubevirtSite, libvirtSite, talosSite } from "../../support/sites";
import { secretTexts } from "../../support/talos/fixtures";
import { documentsOf } from "../../support/talos/talosctl";

const CLI = path.join(ROOT, manifest.bin["pulumi-confirmed"]);

const namesIn = ({ resources }: Listing, type: string) =>
    resources.filter((one) => one.type === type).map(({ name }) => name);

function stateFile(...resources: [type: string, name: string, attributes: object, more?: object][]): string {
    const file = path.join(scratchFolder("terraform"), "terraform.tfstate");
    const entries = resources.map(([type, name, attributes, more]) => ({
        mode: "managed",
        type,
        name,
        instances: [{ attributes, ...more }],
    }));
    writeFileSync(file, JSON.stringify({ version: 4, resources: entries }));
    return file;
}

describe("import", function () {
    this.timeout(300_000);
    const programs: string[] = [];

    async function roundTrip(site: { dump(): Promise<unknown>; config: object }, listing: Listing) {
        assert.ok(!listing.program.includes(CANARY.slice(0, 8)), listing.program);
        programs.push(listing.program);
        const before = await site.dump();
        const stack = await adoptAll(listing, site.config);
        assert.deepEqual(await site.dump(), before);
        return stack;
    }

    async function withTalosconfig<T>(file: string, work: () => Promise<T>): Promise<T> {
        process.env.TALOSCONFIG = file;
        return work().finally(() => delete process.env.TALOSCONFIG);
    }

    describe("libvirt", () => {
        let site: Awaited<ReturnType<typeof libvirtSite>>;
        before(async () => (site = await libvirtSite()));

        it("takes only what a named guest stands on", async () => {
            const listing = await list("libvirt", ["web"], site);
            assert.deepEqual(namesIn(listing, "libvirt:Volume"), ["base", "data", "web"]);
            assert.match(listing.program, /backingVolume: base,\s+adopt: "exact",?\s}, { protect: true }/);
            assert.match(listing.program, /kept as they are: .*graphics/);
            await assert.rejects(list("libvirt", ["wbe"], site), /there is no domain "wbe"/);
        });

        it("takes what a Terraform state names, by its names, and says how Terraform lets go", async () => {
            const file = stateFile(
                ["libvirt_volume", "disk", { pool: "images", name: "web.qcow2" }, { index_key: "it's" }],
                ["libvirt_domain", "front", { name: "web" }],
                ["libvirt_domain", "gone", { name: "gone" }],
                ["random_id", "suffix", {}],
            );
            const { program, resources, notes } = await listTerraform(file, site);
            assert.deepEqual(
                resources.map(({ name }) => name),
                ["disk-it's", "front"],
            );
            assert.deepEqual(
                [resources[0].inputs.pool, resources[0].inputs.backingVolume],
                ["images", "images/base.qcow2"],
            );
            assert.match(
                notes.join(),
                /libvirt_domain.gone is left out: the server does not have it.*random_id.suffix is left out/,
            );
            assert.ok(
                program.endsWith(
                    `// terraform state rm 'libvirt_volume.disk["it'\\''s"]'\n// terraform state rm 'libvirt_domain.front'\n`,
                ),
                program,
            );
            programs.push(program);
        });

        it("adopts a whole host, whatever its objects are called, and changes nothing", async () => {
            const listing = await list("libvirt", [], site);
            assert.deepEqual(listing.notes, []);
            assert.equal(namesIn(listing, "libvirt:Volume").length, 8);
            await roundTrip(site, listing);
        });
    });

    it("juju adopts models with all that joins them, and changes nothing", async () => {
        const site = await jujuSite();
        const listing = await list("juju", site.names, { config: asText(site.config) });
        const kinds =
            "Application Application Application ConsumedOffer Integration Integration Model Model ModelAccess Offer OfferAccess Secret SecretAccess Space StoragePool";
        assert.equal(
            listing.resources
                .map(({ type }) => type.split(":")[1])
                .sort()
                .join(" "),
            kinds,
        );
        assert.match(listing.program, /units: 2,\s+config: { workers: 3 },\s+trust: true/);
        await roundTrip(site, listing);

        const [model_uuid, offer_url] = [site.uuids[1], site.url];
        const file = stateFile(
            ["juju_application", "front", { model_uuid, name: "web" }],
            [
                "juju_integration",
                "link",
                { model: site.names[1], application: [{ name: "web", endpoint: "pg-database" }, { offer_url }] },
            ],
            ["juju_access_offer", "ana", { offer_url, consume: [site.user] }],
        );
        const taken = await listTerraform(file, { config: asText(site.config) });
        assert.deepEqual(
            [taken.notes, taken.resources.map(({ name }) => name).sort()],
            [[], ["ana", "db", "front", "link"]],
        );
        await roundTrip(site, taken);
    });

    it("kubevirt adopts a namespace without what the cluster filled in or a VM owns, and changes nothing", async () => {
        const site = await kubevirtSite();
        const listing = await list("kubevirt", [site.namespace], site);
        assert.deepEqual(
            listing.resources.map(({ name }) => name),
            ["data", "web"],
        );
        assert.match(listing.program, /dataVolume: { name: data.name }/);
        assert.doesNotMatch(listing.program, /architecture|firmware|uid/);
        await roundTrip(site, listing);
        await assert.rejects(list("kubevirt", ["none"], site), /there is no namespace "none"/);
    });

    it("talos adopts a cluster with talosctl's configs as patches, and changes nothing", async () => {
        const site = await talosSite();
        const listing = await withTalosconfig(site.talosconfig, () => list("talos", site.workers));
        const { contract, patches, workers } = listing.resources.at(-1).inputs;
        assert.deepEqual([contract, listing.notes], ["v1.11", []]);
        assert.deepEqual(patches[0].machine.sysctls, { "vm.swappiness": "10" });
        assert.deepEqual(workers["node-2"].patches, [{ machine: { nodeLabels: { gpu: "yes" } } }]);
        for (const secret of secretTexts()) assert.ok(!listing.program.includes(secret));
        await roundTrip(site, listing);

        const [{ ca, crt, key }] = Object.values<Record<string, string>>(
            documentsOf(readFileSync(site.talosconfig, "utf8"))[0].contexts,
        );
        const client_configuration = { ca_certificate: ca, client_certificate: crt, client_key: key };
        const applied = site.site.nodes.map(
            ({ address }, at) =>
                ["talos_machine_configuration_apply", `n${at}`, { node: address, client_configuration }] as [
                    string,
                    string,
                    object,
                ],
        );
        const taken = await listTerraform(stateFile(["talos_machine_secrets", "this", {}], ...applied));
        assert.deepEqual(taken.resources, listing.resources);
    });

    it("talos adopts nodes whose configs still name the installer from before an upgrade", async () => {
        const site = await talosSite({ installer: "v1.11.6" });
        const listing = await withTalosconfig(site.talosconfig, () => list("talos", site.workers));
        assert.equal(namesIn(listing, "talos:MachineConfig").length, 3);
        await roundTrip(site, listing);
    });

    it("prints programs that compile", () => assert.doesNotReject(compileAll(programs)));

    describe("as a command", () => {
        it("stores the secrets without printing them, and the program comes up under the real engine @long", async () => {
            const site = await jujuSite();
            const stack = await Stack.create({ program: "", config: site.config });
            const settings = Object.entries(asText(site.config)).map(([key, value]) => `--config=${key}=${value}`);
            const project = path.join(stack.home, "init");
            const args = [CLI, "import", "juju", ...site.names, "--stack=test", "--set-secrets", ...settings];
            const { code, stdout, output } = await tryRun(process.execPath, args, { cwd: project, env: stack.env });
            assert.deepEqual([code, output.includes(CANARY)], [0, false], output);
            writeFileSync(path.join(stack.folder, "index.ts"), stdout);
            writeFileSync(path.join(stack.folder, "Pulumi.yaml"), "name: test\nmain: index.ts\nruntime: nodejs\n");
            assert.deepEqual((await stack.up()).changes, { create: 15 });
            assert.ok(!stack.stateText().includes(CANARY));
        });

        it("prints no half program when a server cannot be reached or a file is damaged", async () => {
            const cwd = scratchFolder("site");
            writeFileSync(path.join(cwd, "cut.tfstate"), `{ "version": 4, "password": ${CANARY}`);
            writeFileSync(path.join(cwd, "old.tfstate"), `{ "version": 3, "resources": [] }`);
            const cases = [
                [["libvirt", "-c", `libvirt:uri=qemu:///system?socket=${cwd}/none`], /no libvirt daemon listens/],
                [["talos"], /cannot read the talosconfig/],
                [["terraform", "cut.tfstate"], /cut.tfstate is not JSON/],
                [["terraform", "old.tfstate"], /version: must be 4/],
            ] as const;
            for (const [args, message] of cases) {
                const { code, stdout, output } = await tryRun(process.execPath, [CLI, "import", ...args], {
                    cwd,
                    env: { HOME: cwd },
                });
                assert.deepEqual([code, stdout, output.includes(CANARY)], [2, "", false]);
                assert.match(output, message);
            }
        });
    });
});
