import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pool as poolDefinition } from "../../../providers/libvirt/resources/pool";
import { poolXml } from "../../../providers/libvirt/storage/pool-xml";
import { fakeClock } from "../../support/clocks";
import { Driver, uniqueName } from "../../support/driver";
import { storageStage } from "../../support/libvirt/storage-stage";
import { poolSubject } from "../../support/libvirt/storage-subjects";
import { lifecycleSuite } from "../../support/lifecycle";
import { run } from "../../support/processes";

lifecycleSuite(poolSubject);

describe("a pool", () => {
    let stage, host;
    beforeEach(async () => ({ host } = stage = await storageStage()));

    const declare = (options = {}) => new Driver(poolDefinition, { config: { "libvirt:uri": host.uri }, ...options });

    it("is not deleted while it holds a stranger's file, and stays active", async () => {
        const lab = declare({ clock: fakeClock() });
        const args = { path: host.newPath() };
        await lab.up(args);
        writeFileSync(path.join(args.path, "theirs.img"), "data");
        await host.virsh("pool-destroy", lab.outputs.name);
        await assert.rejects(lab.destroy(), /still holds "theirs.img".*keepContents/);
        assert.match(await host.virsh("pool-info", lab.outputs.name), /running/);
        await lab.up({ ...args, keepContents: true });
        const { name } = lab.outputs;
        await lab.destroy();
        assert.ok(!(await host.list("pool-list", "--all", "--name")).includes(name));
        assert.equal(readFileSync(path.join(args.path, "theirs.img"), "utf8"), "data");
    });

    it("removes its directory only if it made it", async () => {
        for (const existed of [false, true]) {
            const [lab, directory] = [declare(), host.newPath()];
            if (existed) mkdirSync(directory);
            await lab.up({ path: `${directory}/` });
            await lab.destroy();
            assert.equal(existsSync(directory), existed);
        }
    });

    it("of another type stays in state when it cannot start, and is then removed", async () => {
        const lab = declare();
        const args = {
            name: uniqueName("fs"),
            type: "fs",
            path: host.newPath(),
            source: { devices: [stage.source("no-device")], format: "ext4" },
        };
        await assert.rejects(lab.up(args), /could not start it.*kept in state/s);
        assert.match(
            await host.virsh("pool-dumpxml", args.name),
            /<device path='.*no-device'\/>\s*<format type='ext4'\/>/,
        );
        await lab.destroy();
        assert.ok(!(await host.list("pool-list", "--all", "--name")).includes(args.name));
    });

    it("of each type is valid by libvirt's own schema", async () => {
        const hosts = [{ name: "storage.example" }];
        const uuid = "9e6db865-b37b-4f13-87c0-55ce5cc564b1";
        for (const layout of [
            { type: "logical", source: { name: "vg0", devices: ["/dev/sdb"] }, path: "/dev/vg0" },
            { type: "netfs", source: { hosts, dir: "/export", format: "nfs" }, path: "/mnt/images" },
            { type: "zfs", source: { name: "tank" } },
            {
                type: "rbd",
                source: {
                    name: "vms",
                    hosts,
                    auth: { type: "ceph" as const, username: "libvirt", secretUuid: uuid },
                },
            },
        ]) {
            const input = poolXml({ name: "p", ...layout }, uuid);
            await assert.doesNotReject(
                run("xmllint", ["--noout", "--relaxng", "/usr/share/libvirt/schemas/storagepool.rng", "-"], {
                    input,
                }),
            );
        }
    });
});
