import assert from "node:assert/strict";
import { generateTalosconfig } from "../../../providers/talos/config/talosconfig";
import { generateBundle } from "../../../providers/talos/pki/generate";
import { talos } from "../../../providers/talos/system";
import { until } from "../../support/processes";
import { bundle, configFor, configureByHand, startSite } from "../../support/talos/fixtures";
import { documentsOf, fileOf, talosctl } from "../../support/talos/talosctl";

/** talosctl does not retry, so a node must not drop the connection before its reply has been read. */
const UNHURRIED = { delay: 400 };

describe("the real talosctl against a simulated node", () => {
    it("configures it, reads it, bootstraps it and gets its kubeconfig, with our talosconfig", async () => {
        const secrets = await generateBundle("v1.6");
        const site = await startSite(1, UNHURRIED);
        const [node] = site.nodes;
        const config = configFor(site, { secrets, machineType: "controlplane", talosVersion: "v1.12.4" });
        const addresses = { endpoints: [node.address], nodes: [node.address] };
        const talosconfig = await fileOf(generateTalosconfig({ clusterName: "test", secrets, ...addresses }));
        const asAdmin = (...args: string[]) => talosctl("--talosconfig", talosconfig, ...args);

        const insecurely = ["--insecure", "--cert-fingerprint", node.fingerprint, "-n", node.address];
        await talosctl("apply-config", ...insecurely, "-f", await fileOf(config));
        await until("the node to boot", () => node.etcdService === "Preparing");
        assert.match(await asAdmin("version"), /Server:[^]*Tag:\s+v1\.12\.4/);
        const [{ spec }] = documentsOf(await asAdmin("get", "machineconfig", "v1alpha1", "-o", "yaml"));
        assert.equal(spec, config);

        await asAdmin("bootstrap");
        await until("etcd", () => node.stage === "running");
        await assert.rejects(asAdmin("bootstrap"), /AlreadyExists/);
        assert.match(await asAdmin("etcd", "members"), new RegExp(node.etcd.members.get(node).id.toString(16)));
        assert.match(await asAdmin("list", "/var/lib/etcd"), /^member$/m);
        assert.equal(documentsOf(await asAdmin("kubeconfig", "-"))[0].clusters[0].cluster.server, site.clusterEndpoint);
    });

    it("loses the data in an old upgrade without preserve, and the disk in a reset that names no partition", async () => {
        const [node] = (await startSite(1, { ...UNHURRIED, version: "v1.6.6" })).nodes;
        await configureByHand(node, { talosVersion: "v1.6.6" });
        const talosconfig = generateTalosconfig({ clusterName: "test", secrets: bundle, endpoints: [node.address] });
        const flags = ["--talosconfig", await fileOf(talosconfig), "-n", node.host, "--wait=false"];
        const { data } = node;
        await talosctl("upgrade", ...flags, "--preserve=false", "--image", "ghcr.io/siderolabs/installer:v1.7.7");
        await until("the upgrade", () => node.image.version === "v1.7.7" && node.started);
        assert.notEqual(node.data, data);
        await talosctl("reset", ...flags, "--reboot");
        await until("the wipe", () => !node.isInstalled);
        assert.equal(node.stage, "off");
    });
});

describe("the checkup of Talos", () => {
    const { TALOSCONFIG } = process.env;
    after(() => (TALOSCONFIG ? (process.env.TALOSCONFIG = TALOSCONFIG) : delete process.env.TALOSCONFIG));

    async function examine(talosconfig: string) {
        process.env.TALOSCONFIG = await fileOf(talosconfig);
        const config = { get: () => undefined };
        assert.ok(talos.checkup.isConfigured(config));
        return talos.checkup.examine(config, () => talos.connect({}));
    }

    it("says what the endpoints of the talosconfig run, or what is wrong", async () => {
        const site = await startSite(1, UNHURRIED);
        const [node] = site.nodes;
        const talosconfig = generateTalosconfig({ clusterName: "test", secrets: bundle, endpoints: [node.address] });
        await assert.rejects(examine(talosconfig), /cannot be verified as a node of this cluster/);
        await configureByHand(node);
        assert.equal(await examine(talosconfig), `${node.address} runs Talos v1.12.6`);
        await assert.rejects(examine("context: none"), /has no current context/);
    });
});
