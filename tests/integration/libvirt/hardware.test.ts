/** Disks and pools beyond the usual ones. No LVM, ZFS or Ceph runs here. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { domainInputs } from "../../../providers/libvirt/resources/domain/inputs";
import { planFor } from "../../../providers/libvirt/resources/domain/definition";
import { sampleSources } from "../../../providers/libvirt/resources/domain/sources";
import { poolXml } from "../../../providers/libvirt/storage/pool-xml";
import { Xml } from "../../../providers/libvirt/xml";
import { serialize } from "../../../providers/libvirt/xml/tree";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { BARE } from "../../support/libvirt/guest-subjects";
import { rawImage } from "../../support/libvirt/images";
import { stackWith } from "../../support/histories/story";
import { run } from "../../support/processes";

describe("libvirt's hardware", () => {
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    it("has every SCSI device on virtio-scsi, for any count", async () => {
        const guest = stage.domain();
        for (const count of [8, 30]) {
            const disks = Array.from({ length: count }, (_, at) => ({ file: `/srv/${at}`, bus: "scsi" }));
            await guest.up({ ...BARE, running: false, disks });
            const controllers = (await stage.xmlOf(guest.outputs.name)).all("devices/controller");
            const models = controllers.filter((one) => one.text("@type") === "scsi").map((one) => one.text("@model"));
            assert.deepEqual(models, Array(Math.ceil(count / 7)).fill("virtio-scsi"));
        }
    });

    it("takes the same medium in two drives, but no disk twice", async () => {
        const [guest, volume] = [stage.domain(), await stage.disk({ size: "1MiB", format: "raw" })];
        const args = { ...BARE, disks: [1, 2].map(() => ({ volume, device: "cdrom" })) };
        await guest.up(args);
        assert.equal(
            (await stage.host.list("domblklist", guest.outputs.name)).filter((line) => line.includes(stage.directory))
                .length,
            2,
        );
        await guest.refresh();
        assert.equal(await guest.up(args), "same");
        await assert.rejects(guest.up({ ...args, disks: [args.disks[0], { volume }] }), /attached twice/);
        await guest.destroy();
    });

    it("attaches an RBD volume as a network disk, which libvirt defines", async () => {
        const want = {
            ...domainInputs.parse({ ...BARE, disks: [{ volume: "ceph/root", format: "raw" }] }),
            name: "on-ceph",
        };
        const auth = { type: "ceph" as const, username: "libvirt", secretUuid: "2a5b08e4-3dca-4ff9-8f1d-40389758d081" };
        const source = { name: "rbd", hosts: [{ name: "mon.invalid", port: 6789 }], auth };
        const ceph = Xml.parse(poolXml({ name: "ceph", type: "rbd", source }, auth.secretUuid)).find("source");
        const sources = sampleSources(want);
        sources.disks = [{ ...sources.disks[0], path: "rbd/root", ceph }];
        const { edited } = planFor({ want, sources, uuid: auth.secretUuid, address: "a", adopted: false });
        writeFileSync(stage.source("ceph.xml"), serialize(edited));
        await stage.host.virsh("define", "--validate", stage.source("ceph.xml"));
        assert.match(
            (await stage.host.virsh("dumpxml", "on-ceph")).replace(/\s+/g, " "),
            /<disk type='network'.*protocol='rbd' name='rbd\/root'> <host name='mon.invalid' port='6789'\/> <auth username='libvirt'> <secret type='ceph' uuid='2a5b/,
        );
    });

    for (const format of ["vmdk", "vdi", "vpc"]) {
        it(`refuses in preview to grow a ${format} image, and its way to convert works`, async () => {
            const [source, volume, { pool }] = [stage.source(format), stage.volume(), stage];
            await run("qemu-img", ["convert", "-O", format, rawImage(stage.source("raw")), source]);
            const refusal = new RegExp(`a ${format} image cannot grow.*copyOf`);
            await assert.rejects(volume.foresee({ pool, source, size: "1GiB" }), refusal);
            await assert.rejects(volume.up({ pool, source, size: "1GiB" }), refusal);
            await volume.up({ pool, source });
            await assert.rejects(volume.preview({ pool, source, size: "1GiB" }), refusal);
            const copy = stage.volume();
            await copy.up({ pool, copyOf: volume.state.id, format: "qcow2", size: "1GiB" });
            assert.match(await run("qemu-img", ["info", copy.outputs.path]), /qcow2\nvirtual size: 1 GiB/);
        });
    }

    for (const [type, volume, refusal] of [
        ["rbd", { source: "image.raw" }, /cannot upload to an rbd pool/],
        ["zfs", { copyOf: "other" }, /cannot copy into a zfs pool/],
        ["logical", { size: "1GiB", format: "qcow2" }, /holds only raw volumes/],
    ] as const) {
        it(`refuses in preview what a ${type} pool cannot do`, async () => {
            const stack = await stackWith({ "libvirt:uri": stage.host.uri });
            const program = (args: object) => `
                const pool = new libvirt.Pool("pool", { type: "${type}", source: { name: "tank" } });
                new libvirt.Volume("disk", { pool, ...${JSON.stringify(args)} });`;
            await stack.preview(program(volume), refusal);
            await stack.preview(program({ size: "1GiB" }));
        });
    }

    it("refuses in preview to grow a volume that state has in LVM or ZFS", async () => {
        const [volume, args] = [stage.volume(), { pool: stage.pool, size: "1MiB", format: "raw" }];
        await volume.up(args);
        for (const poolType of ["logical", "zfs"]) {
            volume.outputs.__confirmed.memo.poolType = poolType;
            await assert.rejects(
                volume.preview({ ...args, size: "2MiB" }),
                new RegExp(`cannot grow a volume in a ${poolType} pool`),
            );
        }
    });
});
