/** Ordinary steps in a row that must lose nothing, and take nothing that is someone else's. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
    existsSync,
    mkdirSync,
    readdirSync,
    readFileSync,
    renameSync,
    rmSync,
    statSync,
    symlinkSync,
    utimesSync,
    writeFileSync,
} from "node:fs";
import path from "node:path";
import { domain } from "../../../providers/libvirt/resources/domain";
import { network } from "../../../providers/libvirt/resources/network";
import { volume as volumeDefinition } from "../../../providers/libvirt/resources/volume";
import { fakeClock } from "../../support/clocks";
import { Driver, uniqueName } from "../../support/driver";
import { Stack } from "../../support/engine";
import { stackWith } from "../../support/histories/story";
import { CANARY } from "../../support/histories/world";
import { Daemon } from "../../support/libvirt/daemon";
import { guestStage } from "../../support/libvirt/guest-stage";
import { BARE, virshWith } from "../../support/libvirt/guest-subjects";
import { MiB, rawImage, serve, sha256 } from "../../support/libvirt/images";
import { proxy } from "../../support/libvirt/proxy";
import { run, until } from "../../support/processes";
import { isRoot } from "../../support/tools/packages";

const IMAGE = randomBytes(128 * 1024);
const GUEST = `type: "qemu", memory: "32MiB", shutdownTimeout: "0"`;

async function setStage(options = {}) {
    const stage = await guestStage();
    const [a, b] = [stage.source("a"), stage.source("b")];
    writeFileSync(a, IMAGE);
    writeFileSync(b, randomBytes(IMAGE.length));
    // Only their content tells them apart.
    for (const file of [a, b]) utimesSync(file, 1e9, 1e9);
    const stack = await stackWith({ "libvirt:uri": stage.host.uri }, options);
    const volume = (name: string, args: string, more = "") =>
        `const ${name} = new libvirt.Volume("${name}", { pool: "${stage.pool}", ${args} }, { ${more} });`;
    return {
        ...stage,
        a,
        b,
        stack,
        declare: volume,
        at: (name: string) => path.join(stage.directory, name),
        guest: uniqueName("vm"),
    };
}

/** Kills a volume's `up` once its upload has ended, but for the image's first bytes. */
async function killUpload(resource: Driver, args: object): Promise<void> {
    const { wire, args: wired } = await proxy();
    wire.arm({ at: "end of volumes.upload", fault: "kill", onKill: () => resource.kill() });
    await assert.rejects(resource.up({ ...args, ...wired }));
    await wire.drained();
    wire.arm();
}

describe("libvirt: what is ours", () => {
    it("keeps a backup that was put in place after a repair failed", async () => {
        const { stack, declare, a, at } = await setStage();
        await stack.up(declare("base", `name: "base", source: "${a}"`) + declare("top", "backingVolume: base"));
        [at("base"), a].forEach((file) => rmSync(file));
        await stack.refuses(/no such file/, undefined, { refresh: true });
        writeFileSync(at("base"), IMAGE);
        const { ino } = statSync(at("base"));
        await stack.up();
        assert.deepEqual([statSync(at("base")).ino, readFileSync(at("base"))], [ino, IMAGE]);
    });

    it("keeps a backup that was put over a repair that was killed", async () => {
        const { pool, volume, a, at } = await setStage();
        const [base, args] = [volume(), { pool, name: "base", source: a }];
        await base.up(args);
        rmSync(at("base"));
        await killUpload(base, { ...args, size: IMAGE.length });
        const backup = randomBytes(IMAGE.length);
        writeFileSync(at("base"), backup);
        await base.up({ ...args, size: IMAGE.length });
        assert.deepEqual(readFileSync(at("base")), backup);
    });

    it("leaves a volume that someone made while the mirror was down", async () => {
        const { stack, declare, at } = await setStage();
        const mirror = await serve(
            (_, response) => (
                existsSync(at("base")) || writeFileSync(at("base"), "theirs"),
                response.writeHead(503).end()
            ),
        );
        const { output } = await stack.refuses(/503/, declare("base", `name: "base", source: "${mirror}/image"`));
        assert.doesNotMatch(output, /kept in state/);
        await stack.refuses(/already exists.*aliases.*adopt: true/);
        assert.deepEqual([stack.outputs("base"), readFileSync(at("base"), "utf8")], [undefined, "theirs"]);
    });

    it("leaves a volume that someone made after a create was killed, in place of our own", async () => {
        const { pool, volume, a, at } = await setStage();
        const [base, args] = [volume(), { pool, name: "base", source: a }];
        await killUpload(base, args);
        writeFileSync(at("base"), "theirs");
        await assert.rejects(base.up(args), /already exists/);
        assert.equal(readFileSync(at("base"), "utf8"), "theirs");
    });

    it("does not adopt half an image, which its own resource then finishes", async () => {
        const { pool, volume, a, at } = await setStage();
        const [first, args] = [volume(), { pool, name: "base", source: a, adopt: true }];
        await killUpload(first, args);
        await assert.rejects(volume({ clock: fakeClock() }).up(args), /another run began and did not finish/);
        await first.up(args);
        assert.deepEqual(readFileSync(at("base")), IMAGE);
    });

    it("waits for another stack's upload before it adopts the image", async () => {
        const { pool, volume, at } = await setStage();
        let finish: () => void;
        const mirror = await serve(
            (_, response) => (
                response.write(IMAGE.subarray(0, 65536)),
                (finish = () => response.end(IMAGE.subarray(65536)))
            ),
        );
        const args = { pool, name: "base", source: `${mirror}/image`, sha256: sha256(IMAGE), adopt: true };
        const uploading = volume().up(args);
        await until("the upload to begin", () => existsSync(at("base")) && statSync(at("base")).size > 0);
        const second = volume();
        setTimeout(() => finish(), 500);
        await second.up(args);
        assert.deepEqual([readFileSync(at("base")), second.outputs.capacity], [IMAGE, IMAGE.length]);
        await uploading;
    });

    it("names what a killed replacement left, once the edit is undone", async () => {
        const { pool, volume, a, b, files } = await setStage();
        const base = volume();
        await base.up({ pool, source: a });
        await killUpload(base, { pool, source: b, allowDataLoss: true });
        const leftover = files().find((name) => name !== base.outputs.name);
        for (const command of [() => base.refresh(), () => base.destroy()]) {
            await command();
            assert.ok(base.printed.splice(0).join().includes(`unfinished volume "${pool}/${leftover}"`));
        }
    });

    it("does not delete an adopted volume for its old name, when a failed run lies between", async () => {
        const { stack, declare, files } = await setStage();
        await stack.up(declare("old", `name: "data", size: "1MiB"`));
        const renamed = declare("fresh", `name: "data", adopt: true`);
        await stack.refuses(/no such file/, renamed + declare("bad", `source: "/none"`, "dependsOn: [fresh]"));
        assert.match((await stack.up(renamed)).output, /"fresh" manages it too/);
        assert.deepEqual(files(), ["data"]);
    });

    it("does not delete a volume for a twin whose state is the same to the letter", async () => {
        const { stack, declare, files } = await setStage();
        const args = `name: "data", size: "1MiB", adopt: true`;
        await stack.up(declare("old", `name: "data", size: "1MiB"`));
        await stack.up(declare("first", args));
        await stack.up(declare("second", args, `aliases: [{ name: "first" }]`));
        const bad = declare("bad", `source: "/none"`, "dependsOn: [first]");
        await stack.refuses(/no such file/, declare("first", args) + bad);
        assert.match((await stack.up(declare("first", args))).output, /"first" manages it too/);
        assert.deepEqual(files(), ["data"]);
    });

    it("is not its own rival when an option replaces it @long", async () => {
        const { stack, declare, files } = await setStage({ real: true });
        const program = (turn: number) =>
            declare("cause", `size: "1MiB", name: "cause"`, `replacementTrigger: ${turn}`) +
            declare("along", `size: "1MiB", name: "along"`, "replaceWith: [cause]") +
            declare("grown", `size: "${turn}MiB", name: "grown"`, `replaceOnChanges: ["*"]`);
        await stack.up(program(1));
        assert.doesNotMatch((await stack.up(program(2))).output, /manages it too/);
        assert.deepEqual(files().sort(), ["along", "cause", "grown"]);
    });
});

describe("libvirt in another language", () => {
    let host: Daemon;
    before(async function () {
        host = await Daemon.start({ language: "de" });
        // The locale's files may have been left out of the system.
        if (!/nicht gefunden/.test(await host.virsh("pool-info", "none").catch(({ message }) => message))) this.skip();
    });
    const declare = (definition) => new Driver(definition, { config: { "libvirt:uri": host.uri } });

    it("copies a volume beside other writes", async () => {
        const directory = await host.addPool("busy");
        rawImage(path.join(directory, "original"), { size: 64 * MiB, data: MiB });
        const argsOf = (at: number) => (at % 2 ? { pool: "busy", size: "1MiB" } : { pool: "busy", copyOf: "original" });
        await Promise.all(Array.from({ length: 8 }, (_, at) => declare(volumeDefinition).up(argsOf(at))));
        assert.equal(readdirSync(directory).length, 9);
    });

    for (const [definition, args] of [
        [domain, { ...BARE, running: false }],
        [network, { mode: "isolated" }],
    ] as const) {
        it(`gives a ${definition.noun} to only one of those that race for its name`, async function () {
            if (!isRoot && definition === network) this.skip();
            const racers = Array.from({ length: 4 }, () => declare(definition));
            const results = await Promise.allSettled(racers.map((racer) => racer.up({ ...args, name: "raced" })));
            assert.equal(racers.filter(({ state }) => state).length, 1);
            for (const result of results)
                if (result.status === "rejected") assert.match(result.reason.message, /already exists.*adopt: true/);
        });
    }
});

describe("libvirt: only what the diff showed", () => {
    for (const running of [false, true]) {
        it(`keeps a ${running ? "running" : "stopped"} guest on the overlay of its snapshot`, async () => {
            const { stack, declare, host, guest, at } = await setStage();
            const program = (description: string) =>
                `${declare("disk", `name: "disk", size: "1MiB"`)} new libvirt.Domain("vm", { ${GUEST}, name: "${guest}", running: ${running}, restart: "auto", description: "${description}", disks: [{ volume: disk }] });`;
            await stack.up(program("one"));
            await host.virsh("snapshot-create-as", guest, "s", "--disk-only");
            const boot = await host.virsh("domid", guest);
            await stack.up(program("two"));
            await stack.up(undefined, { refresh: true });
            assert.ok((await host.virsh("domblklist", "--inactive", guest)).endsWith(at("disk.s")));
            assert.deepEqual(
                [await host.virsh("desc", "--config", guest), await host.virsh("domid", guest)],
                ["two", boot],
            );
            await host.virsh("destroy", guest).catch(() => undefined);
        });
    }

    it("moves a guest from its own overlay to the base, when the program says so", async () => {
        const { stack, declare, host, guest, at } = await setStage();
        const program = (disk: string) =>
            `${declare("base", `name: "base", size: "1MiB"`)}${declare("top", "backingVolume: base")} new libvirt.Domain("vm", { ${GUEST}, name: "${guest}", running: false, disks: [{ volume: ${disk} }] });`;
        await stack.up(program("top"));
        await stack.up(program("base"));
        assert.ok((await host.virsh("domblklist", guest)).endsWith(at("base")));
    });

    it("takes away a disk that was attached by hand only after a refresh", async () => {
        const { stack, host, guest, a } = await setStage();
        const program = (description: string) =>
            `new libvirt.Domain("vm", { ${GUEST}, name: "${guest}", running: false, description: "${description}" });`;
        await stack.up(program("one"));
        await host.virsh("attach-disk", guest, a, "vdb", "--config");
        await stack.refuses(/would take the disk vdb .* did not show.*pulumi up --refresh/, program("two"));
        assert.match(await host.virsh("domblklist", guest), /vdb/);
        await stack.up(undefined, { refresh: true });
        assert.equal(await host.virsh("domblklist", guest), "");
    });
});

describe("libvirt: what goes along", () => {
    it("keeps an adopted domain whose scratch volume is to be replaced", async () => {
        const { stack, declare, host, guest, at, a, b } = await setStage();
        const scratch = (source: string) =>
            declare("scratch", `name: "scratch", source: "${source}", allowDataLoss: true`);
        await stack.up(scratch(a));
        await virshWith(
            host,
            "define",
            `<domain type="qemu"><name>${guest}</name><memory>32768</memory><os><type>hvm</type></os>
            <devices><disk type="file"><source file="${at("scratch")}"/><target dev="vda" bus="virtio"/></disk></devices></domain>`,
        );
        const adopted = `new libvirt.Domain("vm", { name: "${guest}", adopt: true, restart: "auto", disks: [{ volume: scratch }] });`;
        await stack.up(scratch(a) + adopted);
        await stack.refuses(/still used by guest/, scratch(b) + adopted);
        assert.equal(await host.virsh("domuuid", guest), stack.outputs("vm").uuid);
        await stack.up(scratch(a) + adopted);
    });

    it("gives a replaced network its guests' reservations back", async function () {
        if (!isRoot) this.skip();
        const { stack, host, guest } = await setStage();
        await stack.up(`const network = new libvirt.Network("net", { name: "${guest}", subnets: ["10.77.1.0/24"] });
            new libvirt.Domain("vm", { ${GUEST}, running: false, interfaces: [{ network, addresses: ["10.77.1.9"] }] });`);
        const { uuid } = stack.outputs("net");
        await stack.up(undefined, { replace: "net" });
        assert.notEqual(stack.outputs("net").uuid, uuid);
        assert.match(await host.virsh("net-dumpxml", guest), /<host mac=.*10.77.1.9/);
    });

    const usersOfBase = {
        "an overlay with a relative base": ({ directory }) =>
            run("qemu-img", ["create", "-f", "qcow2", "-b", "./base", "-F", "raw", "top"], { cwd: directory }),
        "a stopped guest that names it by a link": ({ at, source }, define) => (
            symlinkSync(at("base"), source("link")),
            define(source("link"), "raw")
        ),
        async "a stopped guest's overlay outside any pool"({ at, source }, define) {
            await run("qemu-img", ["create", "-f", "qcow2", "-b", at("base"), "-F", "raw", source("top")]);
            await define(source("top"), "qcow2");
        },
    };
    for (const [user, use] of Object.entries(usersOfBase)) {
        it(`does not delete a base under ${user}`, async () => {
            const stage = await setStage();
            const { stack, declare, a, at, host, guest } = stage;
            await stack.up(declare("base", `name: "base", source: "${a}"`));
            await use(stage, (file: string, format: string) =>
                virshWith(
                    host,
                    "define",
                    `<domain type="qemu"><name>${guest}</name><memory>32768</memory><os><type>hvm</type></os><devices>
                    <disk type="file"><driver type="${format}"/><source file="${file}"/><target dev="vda" bus="virtio"/></disk></devices></domain>`,
                ),
            );
            await stack.destroy(/still used by/);
            assert.ok(existsSync(at("base")));
        });
    }

    it("does not replace a base under an overlay that has not agreed, so that undoing works @long", async () => {
        const { stack, declare, a, b, files } = await setStage({ real: true });
        const program = (source: string) =>
            declare("base", `source: "${source}", allowDataLoss: true`) + declare("top", "backingVolume: base");
        await stack.up(program(a));
        const before = files();
        await stack.refuses(/would discard the data of "top"/, program(b));
        assert.deepEqual([(await stack.up(program(a))).steps, files()], [[], before]);
    });

    it("does not take an overlay that is renamed in the same edit for a new one", async () => {
        const { stack, declare, a, b } = await setStage();
        const base = (source: string) => declare("base", `source: "${source}", allowDataLoss: true`);
        await stack.up(base(a) + declare("top", "backingVolume: base"));
        const renamed = declare("upper", "backingVolume: base", `aliases: [{ name: "top" }]`);
        await stack.refuses(/would discard the data of "upper"/, base(b) + renamed);
    });

    it("replaces a base beside an overlay that is new in the same edit", async () => {
        const { stack, declare, a, b } = await setStage();
        const base = (source: string) => declare("base", `source: "${source}", allowDataLoss: true`);
        await stack.up(base(a));
        assert.deepEqual((await stack.up(base(b) + declare("top", "backingVolume: base"))).steps, [
            "replace base",
            "create top",
        ]);
    });

    it("replaces a base and its overlay when both agree in the same edit @long", async () => {
        const { stack, declare, a, files } = await setStage({ real: true });
        const program = (name: string, more = "") =>
            declare("base", `name: "${name}", source: "${a}", ${more}`) +
            declare("top", `name: "top", backingVolume: base, ${more}`);
        await stack.up(program("one"));
        await stack.up(program("two", "allowDataLoss: true"));
        assert.deepEqual(files(), ["top", "two"]);
    });
});

describe("libvirt: absence is proved", () => {
    it("asks about the mount when a pool's directory is away, and keeps the volume in state", async () => {
        const { stack, host, guest: name } = await setStage();
        const mount = host.newPath();
        await stack.up(`const pool = new libvirt.Pool("pool", { name: "${name}", path: "${mount}/images" });
            new libvirt.Volume("data", { pool, name: "data", size: "1MiB" });`);
        await host.virsh("pool-destroy", name);
        renameSync(mount, `${mount}.away`);
        mkdirSync(mount);
        await stack.refresh(/mounted/);
        await stack.refuses(/mounted/);
        await stack.refuses(/mounted/, undefined, { refresh: true });
        assert.deepEqual([readdirSync(mount), stack.outputs("data").name], [[], "data"]);
        renameSync(`${mount}.away`, mount);
        assert.deepEqual((await stack.up()).steps, ["update pool"]);
    });

    it("asks too when the pool's directory is itself the mount point", async function () {
        if (!isRoot) this.skip();
        const { stack, declare, host, directory } = await setStage();
        await run(...host.inside("mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", directory));
        await stack.up(declare("data", `size: "1MiB"`));
        await run(...host.inside("umount", directory));
        await stack.refresh(/is empty, and on a disk of .* mounted/);
    });

    it("does not restore a copy under its overlays once its original has changed", async () => {
        const { stack, declare, a, at } = await setStage();
        await stack.up(
            declare("original", `name: "original", source: "${a}"`) +
                declare("base", `name: "base", copyOf: original`) +
                declare("top", "backingVolume: base"),
        );
        rmSync(at("base"));
        await stack.up(undefined, { refresh: true });
        assert.deepEqual(readFileSync(at("base")), IMAGE);
        rmSync(at("base"));
        writeFileSync(at("original"), randomBytes(IMAGE.length));
        await stack.refuses(/its original has changed/, undefined, { refresh: true });
        assert.ok(!existsSync(at("base")));
    });

    it("leaves another's pool running whose folder is away", async () => {
        const { stack, declare, host, guest: name } = await setStage();
        const folder = host.newPath();
        mkdirSync(folder);
        await host.virsh("pool-create-as", name, "dir", "--target", folder);
        rmSync(folder, { recursive: true });
        await stack.up(declare("data", `size: "1MiB"`));
        await stack.destroy();
        assert.ok((await host.list("pool-list", "--name")).includes(name));
    });
});

describe("libvirt: no dead end, and no secret", () => {
    it("starts an adopted guest again once the typo that failed its restart is corrected", async () => {
        const { stack, host, guest } = await setStage();
        await virshWith(
            host,
            "define",
            `<domain type="qemu"><name>${guest}</name><memory>32768</memory><os><type>hvm</type></os></domain>`,
        );
        await host.virsh("start", guest);
        const program = (more = "") =>
            `new libvirt.Domain("vm", { name: "${guest}", adopt: true, restart: "auto", shutdownTimeout: "0", ${more} });`;
        await stack.up(program());
        await stack.refuses(/could not start/, program(`cpu: { model: "qemu46" }`));
        await stack.up(program(`cpu: { model: "qemu64" }`));
        assert.equal(await host.virsh("domstate", guest), "running");
        await stack.destroy();
    });

    it("names a circle through a parent and a name", async () => {
        const { stack, declare } = await setStage({ real: true });
        const program = `const vm = new libvirt.Domain("vm", { ${GUEST}, disks: [{ volume: "d1" }] }); ${declare("d1", `name: "d1", size: "1MiB"`, "parent: vm")}`;
        await stack.refuses(/cycle: libvirt:Domain "vm" → libvirt:Volume "d1" → libvirt:Domain "vm"/, program);
    });

    it("keeps a replacement trigger secret, and takes one in the clear for no change @long", async () => {
        const { pool, host } = await setStage();
        const program = (trigger: string) =>
            `new libvirt.Volume("disk", { pool: "${pool}", size: "1MiB" }, { replacementTrigger: "${trigger}" });`;
        const stack = await Stack.create({ program: program(CANARY), config: { "libvirt:uri": host.uri } });
        await stack.up();
        assert.ok(!stack.stateText().includes(CANARY));

        const exported = JSON.parse(await stack.pulumi("stack", "export"));
        exported.deployment.resources.at(-1).replacementTrigger = CANARY;
        writeFileSync(path.join(stack.folder, "old.json"), JSON.stringify(exported));
        await stack.pulumi("stack", "import", "--file", path.join(stack.folder, "old.json"));
        assert.deepEqual((await stack.preview()).steps, []);
        stack.setProgram(program("another"));
        assert.deepEqual((await stack.preview()).changes, { replace: 1 });
    });

    it("names a disk in its messages, though its secret data repeats the name", async () => {
        const { seed } = await setStage();
        const up = seed({ name: "web0", clock: fakeClock() }).up({ pool: "none", userData: { hostname: "web0" } });
        await assert.rejects(up, /cloud-init disk "none\/web0-\w{7}"/);
    });
});
