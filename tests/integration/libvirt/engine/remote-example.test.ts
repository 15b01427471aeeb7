import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { MiB } from "../../../../providers/util/size";
import { Stack } from "../../../support/engine";
import { Daemon } from "../../../support/libvirt/daemon";
import { Relay } from "../../../support/libvirt/remote-relay";
import { Sshd } from "../../../support/libvirt/remote-ssh";
import { startListeningDaemon } from "../../../support/libvirt/remote-tls";
import { exampleConfig, inGuest, leftOn, needsRoot } from "../../../support/libvirt/tiny-guest";

describe("the example libvirt-guest on a remote host", function () {
    this.timeout(400_000);
    needsRoot();

    /** Boots with its address and cloud-init data, is then no change, and leaves nothing. */
    async function passes(host: Daemon, connection: object) {
        const config = { ...(await exampleConfig(host)), ...connection };
        const stack = await Stack.create({ example: "libvirt-guest", config });
        assert.deepEqual((await stack.up()).changes, { create: 6 });
        const { address } = stack.resources().find(({ type }) => type.endsWith(":Domain")).outputs;
        assert.equal(address, "192.168.150.31");
        assert.match(await inGuest(host, address, "seed"), /^#cloud-config\nhostname: kubernetes-1\n/);
        await stack.up("--refresh", "--expect-no-changes");
        await stack.destroy();
        assert.deepEqual(await leftOn(host), []);
        assert.equal(existsSync(config.poolPath), false);
    }

    it("passes over SSH, with the connection cut during the image's upload @long", async () => {
        const sshd = await Sshd.start(await Daemon.start());
        const relay = await Relay.start({ host: "127.0.0.1", port: sshd.port });
        relay.cutAfter = 4 * MiB;
        const { uri, ssh } = sshd.connection({}, { port: relay.port });
        await passes(sshd.daemon, { "libvirt:uri": uri, "libvirt:ssh": ssh });
        // One for each of the three commands, and one after the cut.
        assert.deepEqual([relay.cuts, relay.connections], [1, 4]);
    });

    it("passes over TLS @long", async () => {
        const { daemon, connection, pkiPath } = await startListeningDaemon();
        await passes(daemon, { "libvirt:uri": `${connection.uri}?pkipath=${pkiPath}` });
    });
});
