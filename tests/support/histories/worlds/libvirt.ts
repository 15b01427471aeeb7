/** A pool with a base, an overlay, a data disk and a seed, and a guest on them. Real libvirtd. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import {
    closeSync,
    existsSync,
    mkdirSync,
    openSync,
    readdirSync,
    readFileSync,
    renameSync,
    rmSync,
    statSync,
    writeFileSync,
    writeSync,
} from "node:fs";
import path from "node:path";
import { uniqueName } from "../../driver";
import { daemon } from "../../libvirt/daemon";
import { BARE } from "../../libvirt/guest-subjects";
import { proxy } from "../../libvirt/proxy";
import { ref } from "../program";
import type { Stated } from "../runner";
import { CANARY, named, pick, type World } from "../world";

const MARK = /marked<(\w+)>/;
const SIZE = 256 * 1024;

/** In a raw disk where a guest would write, and in a qcow2 file after its end. */
function markOf(file: string): string | undefined {
    const bytes = readFileSync(file);
    const found = MARK.exec(bytes.toString("latin1"))?.[1];
    if (found || bytes.length < 64 * 1024 || bytes.includes("pulumi-confirmed")) return found;
    const [mark, handle] = [randomBytes(4).toString("hex"), openSync(file, "r+")];
    writeSync(
        handle,
        `marked<${mark}>`,
        bytes.toString("latin1", 0, 3) === "QFI" ? Math.ceil(bytes.length / 65536) * 65536 : 8192,
    );
    closeSync(handle);
    return mark;
}

export async function libvirtWorld(): Promise<World> {
    const [host, { wire, args }] = [await daemon(), await proxy()];
    const id = uniqueName("h");
    const folder = path.join(host.folder, id);
    const [mount, away] = [path.join(folder, "mnt"), path.join(folder, "away")];
    const directory = path.join(mount, "pool");
    mkdirSync(mount, { recursive: true });
    const images = ["a", "b"].map((name) => path.join(folder, name));
    for (const image of images) writeFileSync(image, randomBytes(SIZE));
    const foreign = new Set<string>();
    const snapshots = new Map<string, string>();
    const virsh = (command: string) =>
        host.virsh(command).then(
            () => true,
            () => false,
        );
    const isMounted = () => !existsSync(away);
    const volumes = (resources: Stated[]) =>
        resources.filter(({ token, outputs }) => token === "libvirt:Volume" && existsSync(outputs.path ?? ""));

    const pool = ref("pool");
    const userData = (host: string) => `#cloud-config\nhostname: ${host}\npassword: ${CANARY}\n`;
    const disks = (...names: string[]) => names.map((name) => ({ volume: ref(name) }));
    const spare = { name: "spare", type: "libvirt.Volume", args: { pool, name: "spare", source: images[1] } };
    return {
        config: { "libvirt:uri": args.connection.uri },
        wire,
        program: [
            { name: "pool", type: "libvirt.Pool", args: { name: id, path: directory } },
            { name: "base", type: "libvirt.Volume", args: { pool, source: images[0] } },
            { name: "disk", type: "libvirt.Volume", args: { pool, name: "disk", backingVolume: ref("base") } },
            { name: "data", type: "libvirt.Volume", args: { pool, name: "data", format: "raw", size: SIZE } },
            {
                name: "vm",
                type: "libvirt.Domain",
                args: { ...BARE, name: id, running: false, disks: disks("disk", "data") },
            },
        ],
        extras: [
            [spare],
            [{ name: "seed", type: "libvirt.CloudInitDisk", args: { pool, userData: userData("a") } }],
            [
                {
                    name: "copy",
                    type: "libvirt.Volume",
                    args: { pool, copyOf: ref("base") },
                    options: { replacementTrigger: userData("a") },
                },
            ],
        ],
        edits: {
            pool: { autostart: [false] },
            base: { source: images, allowDataLoss: [true] },
            disk: { allowDataLoss: [true], size: [2 * SIZE] },
            data: { name: ["data2"], size: [2 * SIZE], allowDataLoss: [true] },
            spare: { source: images },
            seed: { userData: [userData("b")] },
            vm: {
                description: ["a", "b"],
                memory: ["48MiB"],
                restart: ["auto"],
                running: [true, false],
                disks: [disks("disk"), disks("disk", "data")],
            },
        },
        saboteur: { name: "saboteur", type: "libvirt.Volume", args: { pool: id, source: path.join(folder, "none") } },
        rival: [{ ...spare, args: { ...spare.args, pool: id } }],
        outside: [
            async function snapshot(resources) {
                const [file, guest] = [path.join(directory, "snapshot"), named(resources, "vm")];
                if (!guest || existsSync(file) || !isMounted()) return undefined;
                const others = (await host.virsh("domblklist", id).catch(() => "")).includes("vdb")
                    ? "--diskspec vdb,snapshot=no"
                    : "";
                const definition = path.join(folder, "before.xml");
                writeFileSync(definition, await host.virsh("dumpxml", "--inactive", id).catch(() => ""));
                if (
                    !(await virsh(
                        `snapshot-create-as ${id} s --disk-only --no-metadata --diskspec vda,file=${file} ${others}`,
                    ))
                )
                    return undefined;
                snapshots.set(file, named(resources, "disk")?.outputs.path);
                const undo = async () => (
                    await virsh(`destroy ${id}`),
                    snapshots.delete(file),
                    (await virsh(`domid ${id}`)) && (await virsh(`define ${definition}`)),
                    rmSync(file, { force: true })
                );
                return { story: "take a snapshot of the guest's disk", remedy: [/snapshot/, undo] };
            },
            async function lose(resources, choice) {
                const volume = pick(volumes(resources), choice);
                if (!volume) return undefined;
                const { path: file } = volume.outputs;
                const backup = path.join(folder, `backup-${path.basename(file)}`);
                renameSync(file, backup);
                const restore = async () =>
                    existsSync(backup) &&
                    existsSync(directory) &&
                    (rmSync(file, { force: true }), renameSync(backup, file));
                return {
                    story: `lose the file of ${volume.name}`,
                    remedy: [/no volume|Cannot access|Could not open|no longer the image|restore/i, restore],
                };
            },
            async function restore() {
                const backup = readdirSync(folder).find((name) => name.startsWith("backup-"));
                const file = backup && path.join(directory, backup.slice("backup-".length));
                if (!file || existsSync(file) || !existsSync(directory)) return undefined;
                renameSync(path.join(folder, backup), file);
                return {
                    story: `restore ${path.basename(file)} from a backup`,
                    remedy: [/still used by volume|still holds/, async () => rmSync(file, { force: true })],
                };
            },
            async function loseSources() {
                if (!existsSync(images[0])) return undefined;
                images.forEach((image) => renameSync(image, `${image}.gone`));
                return {
                    story: "move the source images away",
                    remedy: [
                        /ENOENT|cannot read/,
                        async () => images.forEach((image) => renameSync(`${image}.gone`, image)),
                    ],
                };
            },
            async function takeName(_, choice) {
                const file = path.join(directory, pick(["spare", "data2"], choice));
                if (existsSync(file) || !existsSync(directory)) return undefined;
                writeFileSync(file, randomBytes(SIZE));
                foreign.add(markOf(file));
                return {
                    story: `make a volume named ${path.basename(file)}`,
                    remedy: [/already exists|still holds/, async () => rmSync(file, { force: true })],
                };
            },
            async function reboot(_, choice) {
                if (!isMounted() || !existsSync(directory)) return undefined;
                await virsh(`destroy ${id}; pool-destroy ${id}`);
                if (choice % 2) return (await virsh(`pool-start ${id}`), { story: "reboot the host" });
                renameSync(mount, away);
                mkdirSync(mount);
                const remount = async () => (
                    rmSync(mount, { recursive: true }),
                    renameSync(away, mount),
                    virsh(`pool-start ${id}`)
                );
                return { story: "reboot the host, without the pool's disk", remedy: [/mount|is stopped/, remount] };
            },
        ],

        objectOf: ({ token, outputs }) => (token === "libvirt:Domain" ? "the guest" : outputs.path),
        adoption: ({ outputs }) => ({ name: outputs.name, adopt: true }),
        async holdings() {
            // A pool that is made anew on the bare mount point leaves the data on the disk that is away.
            const places = [directory, path.join(away, "pool")].filter((place) => existsSync(place));
            const attached = snapshots.size > 0 ? await host.virsh("domblklist", "--inactive", id).catch(() => "") : "";
            const found = places.flatMap((place) => readdirSync(place).map((name) => ({ place, name })));
            return found.flatMap(({ place, name }) => {
                const [file, mark] = [
                    path.join(directory, name),
                    name.startsWith("seed") ? undefined : markOf(path.join(place, name)),
                ];
                // What a guest wrote after a snapshot is lost to it once it is back on the disk below.
                if (snapshots.has(file))
                    return attached.includes(file) ? [{ mark, within: [file, "the guest", snapshots.get(file)] }] : [];
                return mark
                    ? [
                          {
                              mark,
                              within: [file],
                              foreign: foreign.has(mark) ? String(statSync(path.join(place, name)).size) : undefined,
                          },
                      ]
                    : [];
            });
        },
        async verify({ token, outputs }, declaration) {
            if (token !== "libvirt:Domain") return assert.ok(existsSync(outputs.path), `${outputs.path} is missing`);
            const state = await host.virsh("domstate", id);
            if (!declaration.options?.ignoreChanges)
                assert.equal(state, declaration.args.running ? "running" : "shut off");
        },
        async dispose() {
            await virsh(`destroy ${id}; undefine ${id}; pool-destroy ${id}; pool-undefine ${id}`);
            rmSync(folder, { recursive: true, force: true });
        },
    };
}
