import assert from "node:assert/strict";
import { TalosClient } from "../../../providers/talos/client/client";
import { cordon, evictPods, uncordon } from "../../../providers/talos/cluster/drain";
import { KubernetesApi } from "../../../providers/talos/cluster/kubernetes-api";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import * as talos from "../../../sdk/talos";
import { cleanUp } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { bundle, target } from "../../support/talos/fixtures";
import { manage, type Managed } from "../../support/talos/real/managed";
import { askKubernetes, askTalos } from "../../support/talos/real/operator";
import { RealSite } from "../../support/talos/real/site";
import { fileOf } from "../../support/talos/talosctl";

describe("Talos's resources on a real control plane", function () {
    this.bail(true);

    let first: Managed;
    const kubectl = (...args: string[]) => askKubernetes(first.node, ...args);

    before(async () => {
        first = manage((await RealSite.start(1)).nodes[0]);
    });
    after(cleanUp);

    it("lists the disks of a node that lacks the declared one", () =>
        assert.rejects(
            first.up({ machine: { install: { disk: "/dev/vda" } } }),
            /no disk \/dev\/vda.*\/dev\/sda \(10 GiB\)/,
        ));

    it("puts declared kernel arguments into /proc/cmdline", async () => {
        await first.up({ machine: { install: { extraKernelArgs: ["net.ifnames=0"] } } });
        assert.match(await askTalos(first.node, "read", "/proc/cmdline"), /net\.ifnames=0/);
        await first.up();
        assert.doesNotMatch(await askTalos(first.node, "read", "/proc/cmdline"), /net\.ifnames/);
    });

    it("founds etcd, and hands out a kubeconfig for a talosconfig", async () => {
        await new Driver(bootstrap).up(target(first.node));
        const secrets = talos.generateTalosconfig({ clusterName: "test", secrets: bundle });
        await new Driver(kubeconfig).up({ node: first.node.address, secrets });
        assert.equal(await kubectl("get", "--raw=/readyz"), "ok");
    });

    it("previews live, a reboot and a refusal by the node's dry run, and adopts exactly", async () => {
        const foresee = (machine: object) => first.resource.foresee(first.args({ machine }));
        assert.match(await foresee({ nodeLabels: { rack: "a" } }), /^will apply a new config live .*rack: "a"/);
        assert.match(await foresee({ env: { A: "b" } }), /^will apply a new config, with a reboot/);
        assert.match(await foresee({ logging: { destinatons: ["x"] } }), /would refuse the config/);
        const exactly = (patch: object) => manage(first.node).up(patch, { adopt: "exact" });
        await assert.rejects(
            exactly({ machine: { nodeLabels: { rack: "a" } } }),
            /nodeLabels.rack is nothing, not "a"/,
        );
        await exactly({});
    });

    it("refuses an installer for another platform", () => {
        const config = first.config({ platform: "nocloud" });
        return assert.rejects(first.up({}, { config }), /on the platform metal, but its installer is for nocloud/);
    });

    it("names the check of health that fails: here, that of the faked disk", async () => {
        const { problem } = await talos.getHealth(
            target(first.node, { controlPlanes: [first.node.address], timeout: "20s" }),
        );
        assert.match(problem, /^waiting for all nodes disk sizes: .*too small/s);
    });

    it("fails on a config that breaks the API server, and recovers when it is undone", async () => {
        const breaking = { cluster: { apiServer: { extraArgs: { "no-such-flag": "1" } } } };
        await assert.rejects(first.up(breaking), /kube-apiserver keeps failing to start/);
        await first.up();
        assert.match(await askTalos(first.node, "get", "staticpodstatus"), /kube-apiserver\S+\s+\d+\s+True/);
    });

    it("brings an edited inline manifest up to date", async () => {
        const metadata = { name: "motd", namespace: "default" };
        for (const text of ["first", "second"]) {
            const contents = JSON.stringify({ apiVersion: "v1", kind: "ConfigMap", metadata, data: { text } });
            await first.up({ cluster: { inlineManifests: [{ name: "motd", contents }] } });
        }
        assert.equal(await kubectl("get", "configmap/motd", "--output=jsonpath={.data.text}"), "second");
    });

    it("cordons, evicts and uncordons through Kubernetes", async () => {
        const spec = { nodeName: "n", terminationGracePeriodSeconds: 0, containers: [{ name: "web", image: "web" }] };
        const items = [
            { apiVersion: "v1", kind: "Node", metadata: { name: "n" } },
            { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
            { apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec },
        ];
        await kubectl("apply", "--filename", await fileOf(JSON.stringify({ apiVersion: "v1", kind: "List", items })));
        const [client, peerage] = [new TalosClient(), { ...target(first.node), controlPlanes: [first.node.address] }];
        const kubernetes = await client.visit(peerage, (api) => KubernetesApi.near(client, peerage, api, false));
        const unschedulable = () => kubectl("get", "node/n", "--output=jsonpath={.spec.unschedulable}");
        assert.deepEqual([await cordon(kubernetes, "n"), await unschedulable()], [true, "true"]);
        await assert.rejects(evictPods(kubernetes, "n"), /have yet to leave it: "default\/web"/);
        await evictPods(kubernetes, "n");
        await uncordon(kubernetes, "n");
        assert.deepEqual([await kubectl("get", "pods", "--output=name"), await unschedulable()], ["", ""]);
        client.close();
    });
});
