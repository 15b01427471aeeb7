import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import path from "node:path";
import { pool } from "../../../providers/libvirt/resources/pool";
import { volume } from "../../../providers/libvirt/resources/volume";
import { oncePerFile } from "../cleanup";
import type { Specimen, Subject } from "../subject";
import { daemon, otherDaemon } from "./daemon";
import { proxy } from "./proxy";

/** The parts of a specimen that are the same for every libvirt resource. */
export async function ways(): Promise<Pick<Specimen, "unreachable" | "elsewhere" | "wired">> {
    const host = await daemon();
    return {
        unreachable: async () => ({ connection: { uri: host.uriAt(path.join(host.folder, "nobody-listens")) } }),
        elsewhere: async () => ({ connection: (await otherDaemon()).connection }),
        wired: proxy,
    };
}

/** A pool for the volumes of one test file. */
export const sharedPool = oncePerFile(async () => ({ name: "shared", path: await (await daemon()).addPool("shared") }));

export const poolSubject: Subject = {
    definition: pool,
    async prepare(name) {
        const host = await daemon();
        const directory = host.newPath();
        const mine = async () =>
            (await host.list("pool-list", "--all", "--uuid", "--name")).filter((line) => line.includes(name));
        return {
            ...(await ways()),
            args: { path: directory, connection: host.connection },
            instances: mine,
            async verify(args, outputs) {
                const facts = await host.virsh(`pool-info ${outputs.name}; pool-dumpxml ${outputs.name}`);
                assert.match(
                    facts,
                    new RegExp(
                        `UUID: +${outputs.uuid}\nState: +running\nPersistent: +yes\nAutostart: +${args.autostart === false ? "no" : "yes"}`,
                    ),
                );
                assert.ok(facts.includes(`<path>${args.path}</path>`) && existsSync(args.path));
            },
            update: { autostart: false },
            replace: { path: host.newPath() },
            drift: (outputs) => host.virsh(`pool-autostart --disable ${outputs.name}; pool-destroy ${outputs.name}`),
            vanish: (outputs) => host.virsh(`pool-destroy ${outputs.name}; pool-undefine ${outputs.name}`),
            async foreign() {
                await host.addPool(name, directory);
                return { args: { name }, snapshot: () => host.virsh("pool-list", "--all", "--autostart") };
            },
        };
    },
};

export const volumeSubject: Subject = {
    definition: volume,
    async prepare(name) {
        const host = await daemon();
        const { name: poolName, path: directory } = await sharedPool();
        const image = Buffer.concat([randomBytes(20_000), Buffer.alloc(50_000), randomBytes(30_000)]);
        const source = path.join(host.folder, `${name}.img`);
        writeFileSync(source, image);
        const mine = () => readdirSync(directory).filter((file) => file.startsWith(name));
        return {
            ...(await ways()),
            args: { pool: poolName, source, size: 200_000, connection: host.connection },
            instances: async () => mine(),
            async verify({ size }, outputs) {
                assert.equal(outputs.path, path.join(directory, outputs.name));
                assert.ok(readFileSync(outputs.path).equals(Buffer.concat([image], size)), "the file holds the image");
                assert.deepEqual([outputs.format, outputs.capacity], ["raw", size]);
            },
            update: { size: 300_000 },
            replace: { name: `${name}-renamed`, allowDataLoss: true },
            drift: async (outputs) => truncateSync(outputs.path, 150_000),
            vanish: async (outputs) => rmSync(outputs.path),
            async foreign() {
                const file = path.join(directory, name);
                writeFileSync(file, image);
                return { args: { name }, snapshot: async () => [statSync(file).ino, statSync(file).mtimeMs] };
            },
            dispose: async () => rmSync(source),
        };
    },
};
