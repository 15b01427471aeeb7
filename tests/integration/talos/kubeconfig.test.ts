import assert from "node:assert/strict";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { bootstrapByHand, startControlPlanes, target } from "../../support/talos/fixtures";
import { kubeconfigSubject } from "../../support/talos/subjects";

const BRIEF = { timeouts: { create: 1500 } };

const DAY = 86_400_000;

lifecycleSuite(kubeconfigSubject);

describe("talos.Kubeconfig", () => {
    it("waits until the API server is ready", async () => {
        const site = await startControlPlanes();
        await bootstrapByHand(site.nodes[0]);
        site.apiServerIsReady = false;
        await assert.rejects(
            new Driver(kubeconfig, BRIEF).up(target(site.nodes[0])),
            /the API server at .* is not ready/,
        );
    });

    it("stays the same until it is due, and is renewed then, or after it has expired", async () => {
        const site = await startControlPlanes();
        const [node] = site.nodes;
        await bootstrapByHand(node);
        const resource = new Driver(kubeconfig);
        site.adminValidity = { notBefore: Date.now() - 300 * DAY, notAfter: Date.now() + 65 * DAY };
        await resource.up(target(node));
        const due = resource.outputs.kubeconfig;

        site.adminValidity = { notBefore: Date.now() - 300 * DAY, notAfter: Date.now() - DAY };
        await resource.refresh();
        assert.ok(Date.parse(resource.outputs.expiresAt) < Date.now());

        site.adminValidity = {};
        assert.equal(await resource.up(target(node)), "update");
        const renewed = resource.outputs.kubeconfig;
        assert.ok(renewed !== due && Date.parse(resource.outputs.expiresAt) > Date.now() + 360 * DAY);
        await resource.refresh();
        await resource.up(target(node, { node: node.host }));
        assert.equal(resource.outputs.kubeconfig, renewed);
    });
});
