import assert from "node:assert/strict";
import { parse } from "yaml";
import { schematicText } from "../../../providers/talos/image/schematic";
import { schematicOfImage, versionOfImage } from "../../../providers/talos/image/urls";
import { compareVersions } from "../../../providers/talos/config/versions";
import { imageUrls, schematicId } from "../../../sdk/talos";

describe("talos.schematicId", () => {
    const ids: [object, string][] = [
        [{}, "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba"],
        [
            { customization: { systemExtensions: { officialExtensions: [] } } },
            "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba",
        ],
        [
            { customization: { extraKernelArgs: ["noapic", "nolapic"] } },
            "9cba8e32753f91a16c1837ab8abf356af021706ef284aef07380780177d9a06c",
        ],
        [
            { customization: { meta: [{ value: "foo", key: 10 }] } },
            "d308a2a5ee2277bed5fbaa104fcbc8d59122abfa737df987a95b4ca763459a7f",
        ],
        [
            { customization: { secureboot: { includeWellKnownCertificates: true } } },
            "fa8e05f142a851d3ee568eb0a8e5841eaf6b0ebc8df9a63df16ac5ed2c04f3e6",
        ],
        [
            { customization: { diskImage: { sectorSize: 4096 } } },
            "92833e9ddd9bb9e11b2464fa5525429f01866306d52ebd882ee08d7918f6d1ea",
        ],
        [
            { overlay: { name: "rpi_generic", image: "siderolabs/sbc-raspberrypi" } },
            "ee21ef4a5ef808a9b7484cc0dda0f25075021691c8c09a276591eedb638ea1f9",
        ],
    ];
    for (const [schematic, id] of ids)
        it(`gives the factory's id for ${JSON.stringify(schematic)}`, () => assert.equal(schematicId(schematic), id));

    it("keeps an embedded config as it is", () => {
        const schematic = { customization: { embeddedMachineConfiguration: " # mine\nkind: A\n" } };
        assert.deepEqual(parse(schematicText(schematic)), schematic);
    });

    it("refuses a key that the factory would", () =>
        assert.throws(() => schematicId({ customisation: {} } as never), /customisation: is not a known property/));
});

describe("talos.imageUrls", () => {
    const id = "c".repeat(64);

    it("gives the public factory's addresses", () => {
        const folder = `https://factory.talos.dev/image/${id}/v1.6.6`;
        assert.deepEqual(imageUrls({ talosVersion: "v1.6.6", schematic: id }), {
            installer: `factory.talos.dev/metal-installer/${id}:v1.6.6`,
            iso: `${folder}/metal-amd64.iso`,
            disk: `${folder}/metal-amd64.qcow2`,
            kernel: `${folder}/kernel-amd64`,
            initramfs: `${folder}/initramfs-amd64.xz`,
            pxe: `https://pxe.factory.talos.dev/pxe/${id}/v1.6.6/metal-amd64`,
        });
    });

    it("follows another factory, platform and architecture", () => {
        const image = { platform: "nocloud", arch: "arm64", secureBoot: true, diskFormat: "raw.xz" } as const;
        const urls = imageUrls({ talosVersion: "1.12.6", schematic: id, factoryUrl: "https://f.test:8443/", ...image });
        assert.equal(urls.disk, `https://f.test:8443/image/${id}/v1.12.6/nocloud-arm64-secureboot.raw.xz`);
        assert.equal(urls.pxe, `https://f.test:8443/pxe/${id}/v1.12.6/nocloud-arm64-secureboot`);
        assert.deepEqual([versionOfImage(urls.installer), schematicOfImage(urls.installer)], ["v1.12.6", id]);
    });

    it("reads a version only from a tag that is one", () => {
        const images = ["f.test:5000/installer", "i:v1.6.6@sha256:00", "i:v1.6.6-mine", "i:1.14.0-rc.1"];
        assert.deepEqual(images.map(versionOfImage), [undefined, "v1.6.6", undefined, "v1.14.0-rc.1"]);
    });

    it("orders versions by number, and a pre-release before its release", () => {
        const ordered = ["v1.9.6", "v1.10.0-alpha.2", "v1.10.0-rc.1", "v1.10.0", "v1.10.10"];
        assert.deepEqual(ordered.toReversed().sort(compareVersions), ordered);
    });
});
