/** Under mocks only: the command provider's plugin is not part of its npm package. */
import assert from "node:assert/strict";
import * as testing from "pulumi-confirmed/testing";

describe("the example libvirt-remote-command, under mocks", () => {
    it("hands the address that the domain waited for to a command, and waits for cloud-init", async () => {
        const mocks = await testing.setMocks({
            config: { image: "https://images.example/debian.qcow2", sshKey: "ssh-ed25519 AAAA", privateKey: "a key" },
            outputs: { "libvirt:Domain": { address: "192.0.2.77" } },
        });
        require("../../../examples/libvirt-remote-command");

        const [guest] = await mocks.resources("libvirt:Domain");
        assert.equal(guest.inputs.waitForAddress, true);
        const { inputs } = await mocks.resource("nginx");
        assert.deepEqual(inputs.connection, { ...(inputs.connection as object), host: "192.0.2.77", user: "admin" });
        const [ready] = await mocks.resources("libvirt:Ready");
        assert.deepEqual([ready.inputs.domain, ready.inputs.cloudInit], [guest.outputs.name, true]);
    });
});
