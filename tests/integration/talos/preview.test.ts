import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { machineConfig } from "../../../providers/talos/resources/machine-config";
import { UNKNOWN } from "../../../providers/util/unknown";
import { Driver } from "../../support/driver";
import { stackWith } from "../../support/histories/story";
import {
    argsFor,
    bootstrapByHand,
    bundle,
    configureByHand,
    CONTROL_PLANE,
    label,
    machinePatch as machine,
    secretTexts,
    startControlPlanes,
    startSite,
    target,
} from "../../support/talos/fixtures";

const PINNED = { talosVersion: "v1.11.6", contract: "v1.11", kubernetesVersion: "v1.33.0" };
const NEEDS_REBOOT = machine({ env: { PROXY: "hunter2" } });

async function configured(first: object = {}) {
    const site = await startSite(1, { version: "v1.11.6" });
    const [node] = site.nodes;
    const resource = new Driver(machineConfig);
    const args = (config = {}, overrides = {}) => argsFor(node, { ...PINNED, ...config }, overrides);
    await resource.up(args(first));
    async function foresee(config = {}, overrides = {}) {
        site.wire.arm();
        const said = await resource.foresee(args(config, overrides));
        assert.deepEqual(site.wire.writes, []);
        return said;
    }
    return { site, node, resource, args, foresee };
}

describe("the preview of a Talos node", () => {
    it("tells live from a reboot, and shows new values that cannot be secret", async () => {
        const { foresee } = await configured(machine({ sysctls: { "vm.swappiness": "7" } }));
        assert.equal(
            await foresee(machine({ sysctls: { "vm.swappiness": "10" } })),
            'will apply a new config live config.machine.sysctls["vm.swappiness"]: "10"',
        );
        assert.equal(
            await foresee(NEEDS_REBOOT),
            "will apply a new config, with a reboot " +
                'config.machine.sysctls["vm.swappiness"]: removed config.machine.env.PROXY: added',
        );
    });

    it("follows applyMode", async () => {
        const { foresee } = await configured();
        assert.match(await foresee(label("a"), { applyMode: "reboot" }), /^will apply a new config, with a reboot/);
        assert.match(await foresee(NEEDS_REBOOT, { applyMode: "staged" }), /^will stage a new config for its next/);
        assert.match(await foresee(label("a"), { applyMode: "try" }), /^will try a new config live, for 1m/);
        assert.match(await foresee(NEEDS_REBOOT, { applyMode: "no-reboot" }), /warning: .* it needs a reboot/);
    });

    it("names an upgrade, in the order of the writes", async () => {
        const { foresee } = await configured();
        const upgrade = "will upgrade it from v1.11.6 to v1.12.6, with a reboot";
        assert.equal(
            await foresee({ talosVersion: "v1.12.6" }),
            `will apply a new config live ${upgrade} config.machine.install.image: "ghcr.io/siderolabs/installer:v1.12.6"`,
        );
        const tooNew = await foresee({ talosVersion: "v1.12.6", contract: "v1.12" });
        assert.ok(tooNew.startsWith(`${upgrade} will then apply a new config, which may reboot it`), tooNew);
    });

    it("warns of what the node would refuse, without its keys", async () => {
        const { foresee } = await configured();
        assert.match(await foresee(machine({ env: { REFUSE: "x" } })), /would refuse the config: bad token \[secret\]/);
    });

    it("warns of a downgrade and of a skipped Kubernetes version", async () => {
        const { foresee } = await configured();
        const older = { talosVersion: "v1.11.5" };
        assert.match(await foresee(older), /warning: .*That is a downgrade/);
        assert.match(
            await foresee(older, { allowDowngrade: true }),
            /warning: Talos goes back from v1.11.6 to v1.11.5/,
        );
        const skipping = { talosVersion: "v1.12.6", kubernetesVersion: "v1.35.0" };
        assert.match(await foresee(skipping), /warning: Kubernetes skips a minor version, from v1.33.0 to v1.35.0/);
    });

    it("says what may happen where the config is not known", async () => {
        const { foresee } = await configured();
        assert.match(await foresee({}, { config: UNKNOWN }), /^may apply a new config, with a reboot may upgrade it/);
    });

    it("sends no config to a node in maintenance", async () => {
        const site = await startSite();
        const said = await new Driver(machineConfig).foresee(argsFor(site.nodes[0]));
        assert.match(said, /^will install Talos over what its disk holds may upgrade it/);
        assert.ok(!site.wire.requests.some(({ name }) => name === "ApplyConfiguration"));
    });

    it("leaves a config on trial to be rolled back", async () => {
        const { node, resource, args, foresee } = await configured();
        await resource.up(args(label("a"), { applyMode: "try" }));
        await foresee(label("b"));
        assert.ok(node.tried);
    });

    it("still looks at the other nodes when one is silent", async () => {
        const site = await startSite(2);
        const printed: string[] = [];
        const deployment = new Deployment((line) => printed.push(line));
        const preview = (name: string, at: number) =>
            new Driver(machineConfig, { deployment, name }).foresee(argsFor(site.nodes[at]));
        const { carry } = site.wire;
        site.wire.carry = () => new Promise(() => undefined);
        await preview("silent", 0);
        site.wire.carry = carry;
        await preview("other", 1);
        deployment.close();
        assert.deepEqual(printed.slice(0, 2), [
            'node "silent": could not query it for the preview: no answer in 3s',
            'node "other": will install Talos over what its disk holds',
        ]);
    });
});

describe("exact adoption of a running Talos cluster", () => {
    it("names each difference, and writes nothing", async () => {
        const [node, blank] = (await startSite(2)).nodes;
        await configureByHand(node, machine({ nodeLabels: { rack: "a" }, env: { PROXY: "hunter2" } }));
        const resource = new Driver(machineConfig);
        const exactly = { adopt: "exact", talosVersion: "v1.12.7" };
        const differing = argsFor(node, machine({ nodeLabels: { rack: "b" } }), exactly);
        const message =
            /talosVersion is "v1.12.6", not "v1.12.7"; .*nodeLabels.rack is "a", not "b"; .*env.PROXY has another value/;
        await assert.rejects(resource.foresee(differing), message);
        await assert.rejects(resource.up(differing), message);
        await assert.rejects(resource.up(argsFor(node), { imports: node.address }), /is not as declared/);
        await assert.rejects(resource.up(argsFor(blank, {}, exactly)), /there is none to adopt/);
        assert.deepEqual([node.writes, blank.writes, resource.state], [[], [], undefined]);
    });

    it("founds no etcd", async () => {
        const site = await startControlPlanes();
        await assert.rejects(new Driver(bootstrap).up(target(site.nodes[0], { adopt: "exact" })), /none to adopt/);
        assert.deepEqual(site.clusters, []);
    });
});

describe("the preview of a talos.Cluster", () => {
    it("checks an adoption, and then shows edits but for what is marked @long", async () => {
        const site = await startSite(2);
        const [controlPlane, worker] = site.nodes;
        await configureByHand(controlPlane, CONTROL_PLANE);
        await configureByHand(worker);
        await bootstrapByHand(controlPlane);
        const program = (more = "") => `new talos.Cluster("test", {
            talosVersion: "v1.12.6", clusterEndpoint: "${site.clusterEndpoint}", adopt: "exact",
            secrets: pulumi.secret(${JSON.stringify(writeDocuments([bundle]))}),
            controlPlanes: { cp: { node: "${controlPlane.address}" } }, workers: { w: { node: "${worker.address}" } },
            ${more} });`;
        const stack = await stackWith({}, { real: true });
        await stack.preview(program(`installDisk: "/dev/vda"`), /install.disk is "\/dev\/sda", not "\/dev\/vda"/);
        await stack.up(program());

        const { output } = await stack.preview(
            program(`schematic: { customization: { systemExtensions: { officialExtensions: ["siderolabs/zfs"] } } },
                factoryUrl: "${site.factoryUrl}",
                patches: [{ machine: { nodeLabels: { open: "shown", closed: pulumi.secret("marked-value") } } }],`),
        );
        assert.match(output, /"test-cp": will upgrade it to another image of v1.12.6, with a reboot/);
        assert.match(output, /"test-cp": config.machine.nodeLabels.open: "shown"/);
        assert.match(output, /"test-cp": config.machine.nodeLabels.closed: added/);
        assert.match(output, /"test-w": has the same changes as "test-cp"/);
        for (const secret of ["marked-value", ...secretTexts()]) assert.ok(!output.includes(secret));
        assert.deepEqual([controlPlane.writes, worker.writes], [[], []]);
    });
});
