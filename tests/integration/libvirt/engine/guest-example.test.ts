import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { Stack } from "../../../support/engine";
import { daemon } from "../../../support/libvirt/daemon";
import { exampleConfig, inGuest, leftOn, needsRoot } from "../../../support/libvirt/tiny-guest";

describe("the example libvirt-guest", () => {
    needsRoot();

    it("boots with its address and its cloud-init data, is then no change, and leaves nothing @long", async function () {
        this.timeout(400_000);
        const host = await daemon();
        const config = { ...(await exampleConfig(host)), "libvirt:uri": host.uri, sshKey: "ssh-ed25519 AAAA test" };
        const stack = await Stack.create({ example: "libvirt-guest", config });

        const { changes, output } = await stack.up();
        assert.deepEqual(changes, { create: 6 });
        assert.doesNotMatch(output, /warning/);
        const { address } = await stack.outputs();
        assert.equal(address, "192.168.150.31");
        assert.match(
            await inGuest(host, address, "seed"),
            /^#cloud-config\nhostname: kubernetes-1\nssh_authorized_keys:\n {2}- ssh-ed25519 AAAA test\ninstance-id: iid-\w+$/,
        );
        const xml = await host.virsh("dumpxml", "kubernetes-1");
        assert.match(xml, /<graphics type='spice' port='\d+' autoport='yes' listen='127.0.0.1'/);
        assert.match(xml, /<console type='pty'[^]*<target type='virtio' port=/);
        assert.doesNotMatch(JSON.stringify(stack.resources()), /ssh-ed25519/);

        const again = await stack.up("--refresh", "--expect-no-changes");
        assert.doesNotMatch(again.output, /warning/);

        assert.doesNotMatch((await stack.destroy()).output, /forced off/);
        assert.deepEqual(await leftOn(host), []);
        assert.equal(existsSync(config.poolPath), false);
    });
});
