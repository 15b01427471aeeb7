import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { cleanUp, scratchFolder } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { target } from "../../support/talos/fixtures";
import { manage, type Managed } from "../../support/talos/real/managed";
import { askKubernetes, askTalos, keepingQuorum, versionOn, votersSeenBy } from "../../support/talos/real/operator";
import { RealSite } from "../../support/talos/real/site";

describe("real Talos control planes together", function () {
    this.bail(true);

    let site: RealSite;
    let first: Managed, second: Managed, third: Managed;
    const kubectl = (...args: string[]) => askKubernetes(first.node, ...args);

    before(async () => {
        site = await RealSite.start(3);
        [first, second, third] = site.nodes.map(manage);
        await first.up();
        await new Driver(bootstrap).up(target(first.node));
    });
    after(cleanUp);

    it("confirms a joining control plane only once it votes, and upgrades it only then", async () => {
        await second.up();
        assert.equal((await votersSeenBy(first.node)).length, 2);
        await third.up({}, { talosVersion: "v1.12.7" });
        assert.deepEqual([await versionOn(third.node), (await votersSeenBy(first.node)).length], ["v1.12.7", 3]);
    });

    it("upgrades every API server before a kubelet, and then kube-proxy", async () => {
        await first.up({}, { config: first.config({ kubernetesVersion: "v1.34.1" }) });
        for (const { node } of [second, third]) {
            assert.match(await askTalos(node, "get", "staticpodstatus", "--output=yaml"), /kube-apiserver:v1\.34\.1/);
            assert.match(await askTalos(node, "get", "kubeletspec", "--output=yaml"), /kubelet:v1\.34\.0/);
        }
        assert.match(
            await kubectl("get", "--namespace=kube-system", "daemonset/kube-proxy", "--output=wide"),
            /kube-proxy:v1\.34\.1/,
        );
    });

    it("replaces a control plane that is gone for good, after a snapshot", async () => {
        await third.node.powerOff();
        const [successor, etcdSnapshots] = [manage(site.addNode()), scratchFolder("snapshots")];
        await keepingQuorum([first.node, second.node], () => successor.up({}, { etcdSnapshots }));
        assert.match(await askTalos(first.node, "etcd", "members"), new RegExp(successor.node.host));
        assert.deepEqual([(await votersSeenBy(first.node)).length, readdirSync(etcdSnapshots).length], [3, 1]);
        await third.resource.destroy();
    });
});
