import assert from "node:assert/strict";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { cleanUp } from "../../support/cleanup";
import { Stack, type Command } from "../../support/engine";
import { bundle } from "../../support/talos/fixtures";
import { killedThenRepeated } from "../../support/talos/killing";
import type { RealNode } from "../../support/talos/real/node";
import { askTalos, keepingQuorum, USABLE_KEY, versionOn, votersSeenBy } from "../../support/talos/real/operator";
import { RealSite } from "../../support/talos/real/site";
import { talosctl } from "../../support/talos/talosctl";

describe("talos.Cluster on real nodes under the engine, killed in each phase", function () {
    this.bail(true);

    let site: RealSite;
    let stack: Stack;
    let cp1: RealNode, cp2: RealNode, cp3: RealNode, w1: RealNode;
    const declared = { talosVersion: "v1.12.6", machine: {}, controlPlanes: [] as RealNode[] };

    /** Killed once the node has printed this anew. */
    function run(command: Command, node: RealNode, line: string) {
        const keyed = (nodes: RealNode[]) =>
            Object.fromEntries(nodes.map(({ hostname, address }) => [hostname, { node: address, hostname }]));
        const { talosVersion, machine, controlPlanes } = declared;
        const args = {
            ...{ talosVersion, kubernetesVersion: "v1.34.1", clusterEndpoint: site.clusterEndpoint, onDelete: "reset" },
            ...{ controlPlanes: keyed(controlPlanes), workers: keyed([w1]), patches: [...site.patches, { machine }] },
            controlPlanePatches: [USABLE_KEY],
            secrets: writeDocuments([bundle]),
        };
        stack.setProgram(`new talos.Cluster("home", ${JSON.stringify(args)});`);
        const { length } = node.console;
        return killedThenRepeated(stack, command, line, () => node.console.includes(line, length));
    }
    const up = (node: RealNode, line: string) => keepingQuorum([cp1, cp2, cp3], () => run("up", node, line));
    const boots = () => site.nodes.map((node) => node.boots);
    const isInMaintenance = async ({ host }: RealNode) =>
        /maintenance/.test(await talosctl("get", "machinestatus", "--insecure", "--nodes", host));

    before(async () => {
        site = await RealSite.start(4);
        [cp1, cp2, cp3, w1] = site.nodes;
        declared.controlPlanes = [cp1, cp2, cp3];
        stack = await Stack.create({ program: "" });
    });
    after(cleanUp);

    it("creates three control planes and a worker", async () => {
        await run("up", cp2, "leaving maintenance service");
        assert.deepEqual(
            await votersSeenBy(cp1),
            [cp1, cp2, cp3].map(({ hostname }) => hostname),
        );
    });

    it("changes them live", async () => {
        declared.machine = { nodeLabels: { rack: "a" } };
        await up(cp2, "apply config request");
        for (const node of site.nodes)
            assert.match(await askTalos(node, "get", "machineconfig", "v1alpha1", "-o", "yaml"), /rack: a/);
        assert.deepEqual(boots(), [1, 1, 1, 1]);
    });

    it("changes them with one reboot each", async () => {
        declared.machine = { env: { GRPC_GO_LOG_SEVERITY_LEVEL: "error" } };
        await up(cp2, "apply config request");
        assert.deepEqual(boots(), [2, 2, 2, 2]);
    });

    it("upgrades them with one reboot each", async () => {
        declared.talosVersion = "v1.12.7";
        await up(cp2, "upgrade request received");
        for (const node of site.nodes) assert.equal(await versionOn(node), "v1.12.7");
        assert.deepEqual(boots(), [3, 3, 3, 3]);
    });

    it("removes a control plane", async () => {
        declared.controlPlanes = [cp1, cp2];
        await up(cp3, "service[etcd](Stopping)");
        assert.deepEqual(await votersSeenBy(cp1), [cp1.hostname, cp2.hostname]);
        assert.ok(await isInMaintenance(cp3));
    });

    it("destroys the cluster, down to the last control plane", async () => {
        await run("destroy", cp2, "service[etcd](Stopping)");
        for (const node of site.nodes) assert.ok(await isInMaintenance(node));
        assert.deepEqual(stack.resources(), []);
    });
});
