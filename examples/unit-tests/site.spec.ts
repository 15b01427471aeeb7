// Run with: npx mocha --require tsx/cjs site.spec.ts
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { setMocks, valueOf } from "pulumi-confirmed/testing";
import { site } from "./site";

const options = { talosVersion: "v1.12.6", diskSize: "40GiB" };

describe("the site", () => {
    it("configures the node at the address that its guest got", async () => {
        const mocks = await setMocks({ outputs: { "libvirt:Domain": { address: "192.0.2.10" } } });
        site(options);
        const [config] = await mocks.resources("talos:MachineConfig");
        assert.equal(config.inputs.node, "192.0.2.10");
        assert.equal(config.outputs.version, "v1.12.6");
    });

    it("keeps the kubeconfig secret", async () => {
        await setMocks();
        const { kubeconfig } = site(options);
        assert.match(await valueOf(kubeconfig), /kind: Config/);
        assert.equal(await pulumi.isSecret(kubeconfig), true);
    });

    it("greets the KubeVirt guest, and offers the database", async () => {
        const mocks = await setMocks();
        const { guestAddress, databaseUrl } = await valueOf(site(options));
        const { connection } = (await mocks.resource("greet")).inputs as { connection: { host: string } };
        assert.equal(connection.host, guestAddress);
        assert.match(databaseUrl, /^\w+\/data\.database$/);
    });

    it("refuses a size and a version that would fail in preview", async () => {
        let mocks = await setMocks();
        assert.match((await mocks.failureOf(() => site({ ...options, diskSize: "lots" }))).message, /not a size/);
        mocks = await setMocks();
        assert.match((await mocks.failureOf(() => site({ ...options, talosVersion: "v1.99.0" }))).message, /1\.99/);
    });

    it("goes no further when the node's guest fails", async () => {
        const mocks = await setMocks({ failures: { "libvirt:Domain::node": "out of memory" } });
        assert.equal((await mocks.failureOf(() => site(options))).message, "out of memory");
        assert.deepEqual(await mocks.resources("kubevirt:VirtualMachine"), []);
    });
});
