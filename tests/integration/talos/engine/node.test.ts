import assert from "node:assert/strict";
import { parse } from "yaml";
import { Stack } from "../../../support/engine";
import { secretTexts } from "../../../support/talos/fixtures";
import { Site } from "../../../support/talos/simulator/site";
import { fileOf, talosctl } from "../../../support/talos/talosctl";

describe("examples/talos-node under the engine", function () {
    this.timeout(300_000);

    it("ends on the declared version and extensions, fails when the node comes back on another, and shows no key @long", async () => {
        const site = await Site.start(1, { version: "v1.6.6", delay: 30 });
        const [node] = site.nodes;
        const config = { node: node.address, clusterEndpoint: site.clusterEndpoint, factoryUrl: site.factoryUrl };
        const stack = await Stack.create({ example: "talos-node", config });

        const created = await stack.up("--diff");
        assert.equal(node.image.version, "v1.6.6");
        assert.deepEqual(node.customization, {
            extraKernelArgs: ["net.ifnames=0", "biosdevname=0"],
            systemExtensions: { officialExtensions: ["siderolabs/qemu-guest-agent"] },
        });
        assert.deepEqual(node.writes, ["first config", "bootstrap"]);
        const outputs = await stack.outputs();
        assert.deepEqual([outputs.version, outputs.kubernetesVersion], ["v1.6.6", "v1.29.2"]);
        assert.match(await talosctl("--talosconfig", await fileOf(outputs.talosconfig), "version"), /v1\.6\.6/);

        node.setActive({ ...node.active, text: node.active.text.replace("wipe: false", "wipe: true") });
        const repaired = await stack.up("--refresh", "--diff");
        assert.deepEqual(repaired.steps, ["update cp"]);
        assert.match(node.active.text, /wipe: false/);

        node.rollsBack = true;
        stack.config.talosVersion = "v1.7.7";
        const failed = await stack.fail("up", /came back on Talos v1\.6\.6, but v1\.7\.7 is declared/, "--diff");
        assert.deepEqual(failed.steps, ["update cp"]);
        assert.equal(node.active.kubernetes, "v1.29.2", "raising talosVersion changes the OS alone");

        const exported = JSON.parse(await stack.pulumi("stack", "export", "--show-secrets"));
        const { bundle } = exported.deployment.resources.find(({ urn }) => urn.endsWith("::secrets")).outputs;
        const adminKey = parse(outputs.kubeconfig).users[0].user["client-key-data"];
        const keys = [adminKey, atob(adminKey).split("\n")[1], parse(outputs.talosconfig).contexts.home.key];
        const shown = [created.output, repaired.output, failed.output, stack.stateText()].join();
        for (const secret of [...keys, ...secretTexts(parse(JSON.parse(bundle.plaintext)))])
            assert.ok(!shown.includes(secret));

        stack.config.talosVersion = "v1.12.6";
        await stack.fail("preview", /Talos v1\.12\.6 runs Kubernetes 1\.30 to 1\.35, not v1\.29\.2/);
    });

    it("configures and bootstraps a rebuilt node again through replaceWith @long", async () => {
        const site = await Site.start(1);
        const [node] = site.nodes;
        const program = (build) => `const guest = new talos.Schematic("guest", {
                factoryUrl: "${site.factoryUrl}", customization: { extraKernelArgs: ["${build}"] } });
            new talos.Cluster("home", { talosVersion: "v1.6.6", clusterEndpoint: "${site.clusterEndpoint}", onDelete: "reset",
                controlPlanes: { cp1: { node: "${node.address}", replaceWith: [guest] } } });`;
        const stack = await Stack.create({ program: program("first") });
        await stack.up();
        node.rebuild();
        stack.setProgram(program("second"));
        await stack.up();
        assert.deepEqual(node.writes, ["first config", "bootstrap", "first config", "bootstrap"]);
    });

    it("refuses a bad patch in the first preview, when the secrets and the address are not yet known", async () => {
        const program = `const other = new talos.Secrets("other", { talosVersion: "v1.12.6" });
            new talos.Cluster("home", {
                talosVersion: "v1.12.6",
                controlPlanes: { cp1: { node: other.id } },
                patches: ["machine:\\n  install:\\n    image: ghcr.io/siderolabs/installer:v1.5.0"],
            });`;
        const stack = await Stack.create({ program });
        await stack.fail("preview", /a patch sets the installer of v1\.5\.0 .* but talosVersion is v1\.12\.6/);
        stack.setProgram(program.replace("image:", "imag:"));
        await stack.fail("preview", /patches\[0\], line 3, column 5: machine\.install has no field "imag"/);
    });
});
