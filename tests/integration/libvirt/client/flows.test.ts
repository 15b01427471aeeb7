import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Deployment } from "../../../../providers/core/deployment";
import { volume } from "../../../../providers/libvirt/resources/volume";
import { MiB } from "../../../../providers/util/size";
import { oncePerFile, scratchFolder } from "../../../support/cleanup";
import { Driver, uniqueName } from "../../../support/driver";
import { projectFolder, Stack } from "../../../support/engine";
import { daemon } from "../../../support/libvirt/daemon";
import { itAsRoot } from "../../../support/libvirt/remote";
import { Relay } from "../../../support/libvirt/remote-relay";
import { newKey, Sshd } from "../../../support/libvirt/remote-ssh";
import { startListeningDaemon } from "../../../support/libvirt/remote-tls";
import { run } from "../../../support/processes";

const sshHost = oncePerFile(async () => Sshd.start(await daemon()));
const tlsHost = oncePerFile(startListeningDaemon);

async function relayed(parameters = {}) {
    const sshd = await sshHost();
    const relay = await Relay.start({ host: "127.0.0.1", port: sshd.port });
    return { host: sshd.daemon, relay, connection: sshd.connection(parameters, { port: relay.port }) };
}

describe("remote libvirt hosts", () => {
    async function survivesCut({ host, relay, connection }) {
        const pool = uniqueName("pool");
        const directory = await host.addPool(pool);
        const image = randomBytes(24 * MiB);
        const source = path.join(scratchFolder(), "image.raw");
        writeFileSync(source, image);
        relay.cutAfter = 10 * MiB;
        const driver = new Driver(volume);
        await driver.up({ pool, source, connection });
        assert.equal(relay.cuts, 1);
        assert.deepEqual(readdirSync(directory), [driver.outputs.name]);
        assert.ok(readFileSync(driver.outputs.path).equals(image), "the volume holds the whole image");
        await driver.destroy();
        assert.deepEqual(readdirSync(directory), []);
    }

    it("survives an SSH connection cut during an upload", async () => survivesCut(await relayed()));
    it("survives it through virt-ssh-helper", async () => survivesCut(await relayed({ proxy: "native" })));
    it("survives it through netcat", async () => survivesCut(await relayed({ proxy: "netcat" })));
    it("survives it behind a jump host, while both change their session keys", async () => {
        const [jump, target] = [
            await Sshd.start(await daemon(), "RekeyLimit 3M"),
            await Sshd.start(await daemon(), "RekeyLimit 2M"),
        ];
        const relay = await Relay.start({ host: "127.0.0.1", port: jump.port });
        const knownHostsFile = path.join(scratchFolder(), "known_hosts");
        writeFileSync(knownHostsFile, `[127.0.0.1]:${relay.port} ${jump.hostKeys.ed25519.publicKey}`);
        jump.authorize(target.key);
        const { uri, ssh } = target.connection();
        const proxyJump = `${jump.user}@127.0.0.1:${relay.port}`;
        await survivesCut({
            host: target.daemon,
            relay,
            connection: { uri, ssh: { ...ssh, knownHostsFile, proxyJump } },
        });
    });
    itAsRoot("survives it over TLS", async () => {
        const { daemon: host, tls: relay, connection } = await tlsHost();
        await survivesCut({ host, relay, connection });
    });

    it("tries a refused login once for all resources", async () => {
        const { relay, connection } = await relayed();
        connection.ssh.privateKey = (await newKey()).text;
        const deployment = new Deployment();
        for (let count = 0; count < 5; count++) {
            await assert.rejects(
                new Driver(volume, { deployment }).up({ pool: "any", size: 1, connection }),
                /refused the SSH login/,
            );
        }
        assert.equal(relay.connections, 1);
    });

    it("lets a program that asked a question end by itself", async () => {
        const { connection } = await relayed();
        const configFile = path.join(scratchFolder(), "config");
        writeFileSync(configFile, "ProxyCommand nc %h %p");
        const connections = [connection, { ...connection, ssh: { ...connection.ssh, configFile } }];
        const script = `for (const connection of ${JSON.stringify(connections)}) {
            require("pulumi-confirmed/libvirt").getHost({ connection }).then((host) => console.log(host.cpus > 0));
        }`;
        assert.equal(await run(process.execPath, ["-e", script], { cwd: projectFolder() }), "true\ntrue\n");
    });

    itAsRoot("manages two hosts in one stack, with one connection to each and no key in the clear @long", async () => {
        const [one, two] = [await relayed(), await tlsHost()];
        const hosts = {
            one: { connection: one.connection, path: one.host.newPath() },
            two: { connection: two.connection, path: two.daemon.newPath() },
        };
        const stack = await Stack.create({
            program: `for (const [host, args] of Object.entries(${JSON.stringify(hosts)})) {
                const pool = new libvirt.Pool(host, { name: "same", ...args });
                for (const name of ["a", "b", host]) new libvirt.Volume(host + name, { pool, name, size: "1MiB", format: "raw" });
            }`,
        });
        const earlier = two.tls.connections;
        const { output } = await stack.up("--diff");
        assert.deepEqual([one.relay.connections, two.tls.connections - earlier], [1, 1]);
        for (const [host, { path }] of Object.entries(hosts)) assert.deepEqual(readdirSync(path), ["a", "b", host]);
        for (const key of [one.connection.ssh.privateKey, two.connection.tls.clientKey]) {
            assert.ok(!(stack.stateText() + output).includes(key.split("\n")[2]), "a private key is in the clear");
        }
        await stack.destroy();
        for (const host of [one.host, two.daemon])
            assert.ok(!(await host.list("pool-list", "--all", "--name")).includes("same"));
    });
});
