import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Deployment } from "../../../providers/core/deployment";
import { pool as poolDefinition } from "../../../providers/libvirt/resources/pool";
import { poolXml } from "../../../providers/libvirt/storage/pool-xml";
import type * as libvirt from "../../../sdk/libvirt";
import { Driver, uniqueName } from "../../support/driver";
import { Daemon } from "../../support/libvirt/daemon";
import { imageInfo, MiB, qcow2Image, writeAsGuest } from "../../support/libvirt/images";
import { storageStage } from "../../support/libvirt/storage-stage";
import { fakeClock } from "../../unit/core/thing";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";

let stage, host, pool;

describe("libvirt storage", () => {
    beforeEach(async () => {
        stage = await storageStage();
        ({ host, pool } = stage);
    });

    describe("a volume", () => {
        it("is sparse when empty, grows with its data, and does not shrink", async () => {
            for (const format of ["raw", "qcow2"]) {
                const disk = stage.volume();
                await disk.up({ pool, format, size: "1GB" });
                assert.ok(statSync(disk.outputs.path).blocks * 512 < MiB);
                const assertData = await writeAsGuest(disk.outputs.path, format);
                await disk.up({ pool, format, size: "2 gib" });
                const info = await imageInfo(disk.outputs.path);
                assert.deepEqual([info.format, info["virtual-size"]], [format, 2048 * MiB]);
                await assertData();
                await assert.rejects(
                    disk.preview({ pool, format, size: "1GiB", allowDataLoss: true }),
                    /size: a volume cannot shrink/,
                );
            }
        });

        it("is no drift when it is larger than declared, or when a guest writes a header into it", async () => {
            const disk = stage.volume();
            const args = { pool, format: "raw", size: "8MiB" };
            await disk.up(args);
            await host.virsh("vol-resize", disk.outputs.path, "9M");
            writeFileSync(disk.outputs.path, readFileSync(await qcow2Image(stage.source("inner"))), { flag: "r+" });
            await disk.refresh();
            assert.deepEqual(
                [await disk.up(args), disk.outputs.format, disk.outputs.capacity],
                ["same", "raw", 9 * MiB],
            );
        });

        it("is an overlay or a converted copy, and its base is not deleted under it", async () => {
            const [base, overlay, copy] = [
                stage.volume({ clock: fakeClock() }),
                stage.volume({ name: "top" }),
                stage.volume(),
            ];
            await base.up({ pool, name: "base", source: await qcow2Image(stage.source("image")) });
            await assert.rejects(
                overlay.up({ pool, backingVolume: "base", size: "1MiB" }),
                /less than the 4 MiB of "base"/,
            );
            await overlay.up({ pool, backingVolume: "base" });
            assert.equal(await overlay.preview({ pool, backingVolume: { pool, name: "base" } }), "same");
            const info = await imageInfo(overlay.outputs.path);
            assert.deepEqual([info["backing-filename"], info["backing-filename-format"]], [base.outputs.path, "qcow2"]);

            await copy.up({ pool, copyOf: "base", format: "raw", size: "6MiB" });
            assert.equal(statSync(copy.outputs.path).size, 6 * MiB);
            await run("qemu-img", ["compare", base.outputs.path, copy.outputs.path]);

            await assert.rejects(base.destroy(), /still used by volume ".*\/top-\w+"/);
            await overlay.destroy();
            await base.destroy();
            assert.deepEqual(stage.files(), [copy.outputs.name]);
        });

        it("keeps a base whose overlay was made just after another delete of the same run", async () => {
            const deployment = new Deployment();
            const [other, base, overlay] = ["other", "base", "top"].map((name) => stage.volume({ name, deployment }));
            for (const one of [other, base]) {
                const earlier = stage.volume();
                await earlier.up({ pool, name: one.name, size: "1MiB" });
                one.state = earlier.state;
            }
            await other.destroy();
            await overlay.up({ pool, backingVolume: "base" });
            await assert.rejects(base.destroy(), /still used by volume/);
            deployment.close();
        });

        it("shows a base that was changed by hand, which the program can then declare", async () => {
            const [overlay, args] = [stage.volume(), { pool, backingVolume: "old" }];
            for (const name of ["old", "new"]) await host.virsh("vol-create-as", pool, name, "1M");
            await overlay.up(args);
            for (const backingVolume of ["new", undefined]) {
                const base = backingVolume ? path.join(stage.directory, backingVolume) : "";
                await run("qemu-img", ["rebase", "-F", "raw", "-b", base, overlay.outputs.path]);
                await overlay.refresh();
                await assert.rejects(overlay.preview(args), /backingVolume: .*allowDataLoss/);
                assert.equal(await overlay.preview({ pool, backingVolume, size: "1MiB" }), "update");
            }
        });

        it("is not deleted while a guest has it, even a stopped one", async () => {
            const disk = stage.volume({ clock: fakeClock() });
            await disk.up({ pool, size: "1MiB" });
            const devices = `<disk type='file'><source file='${disk.outputs.path}'/><target dev='vda'/></disk>`;
            const xml = `<domain type='qemu'><name>web</name><memory>65536</memory><os><type>hvm</type></os><devices>${devices}</devices></domain>`;
            writeFileSync(stage.source("web.xml"), xml);
            await host.virsh("define", stage.source("web.xml"));
            await assert.rejects(disk.destroy(), /still used by guest "web"/);
            await host.virsh("undefine", "web");
            await disk.destroy();
        });

        it("is one of a hundred made at once in one pool", async () => {
            const deployment = new Deployment();
            const disks = Array.from({ length: 100 }, () => stage.volume({ deployment }));
            await Promise.all(
                disks.map((disk, at) => disk.up({ pool, size: "1GiB", format: at % 5 ? "raw" : "qcow2" })),
            );
            deployment.close();
            assert.equal((await host.list("vol-list", pool)).length, 100);
            assert.deepEqual(stage.files(), disks.map((disk) => disk.outputs.name).sort());
        });

        it("stays in state while its pool is stopped, undefined or somewhere else", async () => {
            const disk = stage.volume();
            await disk.up({ pool, size: "1MiB" });
            const blind = [
                [() => host.virsh("pool-destroy", pool), /is stopped/],
                [() => host.virsh("pool-undefine", pool), /there is no pool/],
                [() => host.addPool(pool), /is now at/],
            ] as const;
            for (const [change, message] of blind) {
                await change();
                await assert.rejects(disk.refresh(), message);
                await assert.rejects(disk.destroy(), message);
            }
            assert.ok(existsSync(disk.outputs.path));
        });

        it("keeps an awkward name as text", async () => {
            const name = `d "1" <&> 'é' 日本.img`;
            const disk = stage.volume();
            await disk.up({ pool, name, size: "1MiB", permissions: { mode: "0644" } });
            assert.deepEqual([stage.files(), statSync(disk.outputs.path).mode & 0o777], [[name], 0o644]);
            await disk.destroy();
            assert.deepEqual(stage.files(), []);
        });

        it("is refused in preview for bad input, by property", async () => {
            const cases = [
                [{}, /size: is required unless/],
                [{ source: "a", copyOf: "b" }, /copyOf: cannot be combined with source/],
                [{ source: "ftp://host/a" }, /source: must be a path/],
                [{ size: 1, name: "../a" }, /name: must not hold "\/"/],
                [{ backingVolume: "base", format: "raw" }, /format: must be qcow2/],
                [{ backingVolume: "/srv/base" }, /backingVolume: must be a volume's name/],
                [{ size: 1, connection: { uri: "system" } }, /connection.uri: is not a libvirt URI/],
            ] as const;
            for (const [args, message] of cases)
                await assert.rejects(stage.volume().preview({ pool, ...args }), message);
        });

        it("goes to only one of two stacks that race for its name", async () => {
            const racers = [stage.volume(), stage.volume()];
            const results = await Promise.allSettled(
                racers.map((racer) => racer.up({ pool, name: "prize", size: "1MiB" })),
            );
            const loser = results.findIndex(({ status }) => status === "rejected");
            assert.match(results[loser]["reason"].message, /already exists/);
            assert.deepEqual([racers[loser].state, racers[1 - loser].outputs.name], [undefined, "prize"]);
        });
    });

    describe("a pool", () => {
        const declare = (options = {}) =>
            new Driver(poolDefinition, { config: { "libvirt:uri": host.uri }, ...options });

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

    it("goes on across a restart of a daemon that makes up its host UUID", async () => {
        const restless = await Daemon.start({ withoutHostUuid: true });
        const options = { config: { "libvirt:uri": restless.uri } };
        const deployment = new Deployment();
        const lab = new Driver(poolDefinition, options);
        await lab.up({ name: "lab", path: restless.newPath() });
        const disks = Array.from({ length: 12 }, () => stage.volume({ ...options, deployment }));
        const ups = disks.map((disk) => disk.up({ pool: "lab", size: "1GiB" }));
        await Promise.race(ups);
        await restless.restart();
        await Promise.all(ups);
        deployment.close();
        assert.equal((await restless.list("vol-list", "lab")).length, 12);
        for (const disk of disks) disk.options.deployment = undefined;
        for (const resource of [...disks, lab]) await resource.destroy();
        assert.deepEqual(await restless.list("pool-list", "--all"), []);
    });

    it("is read by getPool, getVolume and getHost, in a program that then ends by itself", async () => {
        await host.virsh("vol-create-as", pool, "theirs", "3M", "--format", "qcow2");
        const program = `const { getHost, getPool, getVolume } = require("pulumi-confirmed/libvirt");
            const missing = getVolume({ pool: "${pool}", name: "nothing" }).catch((error) => error.message);
            Promise.all([getHost(), getPool({ name: "${pool}" }), getVolume({ pool: "${pool}", name: "theirs" }), missing])
                .then((all) => console.log(JSON.stringify(all)));`;
        const printed = await run(process.execPath, ["-e", program], {
            cwd: ROOT,
            env: { LIBVIRT_DEFAULT_URI: host.uri },
        });
        const [machine, found, volume, missing]: [libvirt.HostInfo, libvirt.PoolInfo, libvirt.VolumeInfo, string] =
            JSON.parse(printed);
        const facts = await host.virsh("nodeinfo; version --daemon");
        for (const fact of [
            `CPU\\(s\\): +${machine.cpus}\n`,
            `${machine.memory / 1024} KiB`,
            `daemon: ${machine.libvirtVersion}`,
            `QEMU ${machine.hypervisorVersion}`,
        ]) {
            assert.match(facts, new RegExp(fact));
        }
        assert.deepEqual(
            [found.uuid, found.path, found.volumes],
            [await host.virsh("pool-uuid", pool), stage.directory, ["theirs"]],
        );
        assert.deepEqual([volume.format, volume.capacity], ["qcow2", 3 * MiB]);
        assert.match(missing, /has no volume "nothing"/);
    });
});
