import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { rmSync, utimesSync } from "node:fs";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { UNKNOWN } from "../../../providers/util/unknown";
import { assertTimesOut, declare, hastyClock } from "../../support/kubevirt/declare";
import { volumeSpec } from "../../support/kubevirt/objects";
import { digestOf, UPLOADED } from "../../support/kubevirt/script";
import { until } from "../../support/processes";

const uploadedTo = async (cluster, { outputs }) =>
    (await cluster.get("pvc", outputs.name)).metadata.annotations[UPLOADED];
const download = (url: string) => ({ http: { url } });

describe("DataVolume", () => {
    it("fails on an import that keeps failing, and the next up finishes the same volume", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        const url = `https://images.test/${name}.qcow2`;
        const args = { spec: volumeSpec("1Gi", download(url)), failAfter: "200ms" };
        cluster.cdi.missingUrls.add(url);
        await assert.rejects(resource.up(args), /cannot be filled: .*got 404.*after 2 restarts.*kept in state/);
        const { uid } = resource.outputs;
        cluster.cdi.missingUrls.delete(url);
        cluster.cdi.retryAll();
        await resource.up({ ...args, failAfter: "1m" });
        assert.deepEqual([resource.outputs.uid, resource.outputs.phase], [uid, "Succeeded"]);
    });

    it("fails at once when CDI gives up, tries anew, and takes a corrected source without consent", async () => {
        const { cluster, resource } = await declare(dataVolume);
        const corrupt = { spec: volumeSpec("1Gi", download("https://images.test/corrupt")), failAfter: "1h" };
        await assert.rejects(resource.up(corrupt), /given up: .*checksum mismatch/);
        const first = resource.outputs.uid;
        await assert.rejects(resource.up(corrupt), /given up/);
        const { uid, name } = resource.outputs;
        assert.notEqual(uid, first);
        assert.equal(await resource.up({ spec: volumeSpec("1Gi", download("https://images.test/good")) }), "replace");
        assert.deepEqual([resource.outputs.phase, await cluster.get("dv", name)], ["Succeeded", undefined]);
    });

    it("names a clone's missing source, and keeps the clone token out of state", async () => {
        const { name, resource } = await declare(dataVolume);
        const args = { spec: volumeSpec("1Gi", { pvc: { namespace: "default", name: `${name}-source` } }) };
        await assert.rejects(
            resource.up({ ...args, failAfter: "100ms" }),
            /CloneWithoutSource: The source pvc .* doesn't exist/,
        );
        await (await declare(dataVolume)).resource.up({ metadata: { name: `${name}-source` }, spec: volumeSpec() });
        await resource.up(args);
        assert.equal(resource.outputs.phase, "Succeeded");
        assert.doesNotMatch(JSON.stringify(resource.state), /clone-token/);
    });

    it("tells a respelt size, a larger one and any other change apart", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        const sized = (size: string, source?: object) => ({ metadata: { name }, spec: volumeSpec(size, source) });
        await resource.up(sized("16Gi"));
        const claim = await cluster.get("pvc", name);
        assert.equal(await resource.up(sized("16384Mi")), "same");
        for (const args of [
            sized("8Gi"),
            sized("16Gi", download("https://images.test/a")),
            { ...sized("16Gi"), metadata: { name: "other" } },
        ]) {
            await assert.rejects(resource.preview(args), /(spec|metadata.name): .*discard its data/);
        }
        assert.equal(await resource.preview({ ...sized(UNKNOWN), allowDataLoss: true }), "update");
        await assert.rejects(resource.preview(sized("16GiB")), /storage: must be a quantity like "20Gi"/);

        assert.equal(await resource.up(sized("20Gi")), "update");
        const grown = await cluster.get("pvc", name);
        assert.deepEqual(
            [grown.metadata.uid, grown.status.capacity.storage],
            [claim.metadata.uid, "21709Mi"],
            "with room for the filesystem",
        );
        await assert.rejects(resource.preview(sized("18Gi")), /discard its data/);
        assert.equal(await resource.up({ ...sized("8Gi"), allowDataLoss: true }), "replace");
    });

    it("can go back to its size when the storage class cannot grow", async () => {
        const { resource } = await declare(dataVolume);
        const sized = (size: string) => ({ spec: volumeSpec(size, undefined, "fixed") });
        await resource.up(sized("1Gi"));
        await assert.rejects(resource.up(sized("2Gi")), /could not expand its claim: .*must support resize/);
        assert.equal(await resource.up(sized("1Gi")), "update");
    });

    it("is not deleted until its claim is", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        await resource.up({ metadata: { name }, spec: volumeSpec() });
        await cluster.merge("pvc", name, { metadata: { finalizers: ["backup.test/hold"] } });
        await assertTimesOut(
            resource,
            () => resource.destroy(),
            /its PersistentVolumeClaim .* is held by the finalizers backup.test\/hold/,
        );
        await cluster.merge("pvc", name, { metadata: { finalizers: null } });
        await resource.destroy();
        assert.equal(await cluster.get("pvc", name), undefined);
    });

    it("adopts what kubectl made only as it is, and rewrites no data", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        const object = {
            apiVersion: "cdi.kubevirt.io/v1beta1",
            kind: "DataVolume",
            metadata: { name },
            spec: volumeSpec("1Gi"),
        };
        await cluster.server.kubectl(["apply", "-f", "-"], object);
        const claim = await until("its claim", () => cluster.get("pvc", name));
        const adopting = (spec) => resource.up({ metadata: { name }, spec, adopt: true });
        await assert.rejects(
            adopting(volumeSpec("1Gi", download("https://images.test/a"))),
            /exists with another spec.source.http/,
        );
        assert.equal(resource.state, undefined);
        await adopting(volumeSpec("1024Mi"));
        assert.equal((await cluster.get("pvc", name)).metadata.uid, claim.metadata.uid);
    });

    describe("upload", () => {
        const spec = { storage: volumeSpec("8Mi", {}, "late").storage };

        it("binds at once, shows progress, and is done again only for other content", async () => {
            const clock = hastyClock();
            const { cluster, name, resource } = await declare(dataVolume, { clock, timeouts: { create: 1e9 } });
            const image = randomBytes(3_000_000);
            const upload = { path: cluster.server.file(`${name}.img`, image) };
            await resource.up({ spec, upload });
            assert.equal(await uploadedTo(cluster, resource), digestOf(image));
            assert.match(resource.printed.join(), /uploaded 1 MiB of 2.86 MiB/);

            utimesSync(upload.path, 1, 1);
            assert.equal(await resource.preview({ spec, upload }), "same");
            assert.equal(
                await resource.preview({ spec, upload: { path: cluster.server.file(`${name}.copy`, image) } }),
                "update",
            );
            cluster.server.file(`${name}.img`, randomBytes(image.length));
            await assert.rejects(resource.preview({ spec, upload }), /upload.path: .*discard its data/);
            rmSync(upload.path);
            assert.equal(await resource.preview({ spec, upload }), "same");
        });

        it("says what is wrong with the file or the proxy", async () => {
            const { cluster, name, resource } = await declare(dataVolume);
            const path = cluster.server.file(`${name}.img`, Buffer.alloc(9 * 2 ** 20));
            await assert.rejects(
                resource.up({ spec, upload: { path: `${path}.missing` } }),
                /cannot read the image .*ENOENT/,
            );
            assert.equal(resource.state, undefined);
            await assert.rejects(
                resource.up({ spec, upload: { path, proxyUrl: cluster.uploadProxyUrl } }),
                /not trusted.*upload.caCert/,
            );
            await assert.rejects(resource.up({ spec, upload: { path } }), /answered 400 .*larger than/);
            cluster.server.file(`${name}.img`, "a smaller image");
            await resource.up({ spec, upload: { path } });
            assert.equal(await uploadedTo(cluster, resource), digestOf("a smaller image"));
        });
    });
});
