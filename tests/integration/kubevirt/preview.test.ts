import assert from "node:assert/strict";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { UNKNOWN } from "../../../providers/util/unknown";
import { base64 } from "../../support/kubevirt/api-server";
import { declare } from "../../support/kubevirt/declare";
import { configMap, machineSpec, route, volumeSpec } from "../../support/kubevirt/objects";
import { startProxy } from "../../support/kubevirt/proxy";
import { until } from "../../support/processes";

const withCores = (cores: unknown) => machineSpec(({ domain }) => (domain.cpu.cores = cores));
const withMemory = (guest: string) => machineSpec(({ domain }) => (domain.memory.guest = guest));
const secret = (name: string, stringData: object, more = {}) => ({
    manifest: { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData, ...more },
});

describe("a KubeVirt preview", () => {
    it("warns of what the API server would refuse, in a create, an update and a replacement", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const misspelt = (name?: string) => ({ manifest: { ...configMap(name), dta: {} } });
        assert.match(await resource.foresee(misspelt()), /^warning: it would be refused: .*unknown field "dta"/);
        assert.equal(await resource.foresee({ manifest: configMap(name) }), "");
        assert.equal(await cluster.get("cm", name), undefined);

        await resource.up({ manifest: { ...configMap(name), immutable: true } });
        assert.match(await resource.foresee(misspelt(name)), /refused: \.dta: field not declared in schema$/);
        assert.match(
            await resource.foresee({ manifest: { ...configMap(name, { a: "b" }), immutable: true } }),
            /refused: .*immutable.*replaceOnChanges/,
        );
        assert.match(await resource.foresee(misspelt(`${name}-2`)), /replacing it will delete it.*unknown field "dta"/);
    });

    it("warns of what a webhook would refuse, of a conflict that would fail, and of a missing image", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        await cluster.server.call("POST", route("pvc"), {
            metadata: { name },
            spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
        });
        assert.match(
            await resource.foresee({ metadata: { name }, spec: volumeSpec() }),
            /refused: admission webhook .* Destination PVC .* already exists/,
        );
        assert.match(
            await resource.foresee({ spec: volumeSpec("1Gi", {}), upload: { path: `${name}.img` } }),
            /refused: cannot read the image/,
        );

        const map = (await declare(manifest)).resource;
        await map.up({ manifest: configMap(name) });
        await cluster.edit("cm", name, ({ data }) => (data.colour = "blue"));
        await map.refresh();
        assert.equal(await map.foresee({ manifest: configMap(name) }), "");
        assert.match(
            await map.foresee({ manifest: configMap(name), onConflict: "fail" }),
            /refused: \.data\.colour is set by the field manager .*"someone-else"/,
        );
    });

    it("is quiet about a namespace, a CRD or a value that is still to come", async () => {
        const { name, resource } = await declare(manifest);
        const objects = [
            { ...configMap(), metadata: { name, namespace: "coming" } },
            { apiVersion: "coming.test/v1", kind: "Widget", metadata: { name } },
            configMap(name, { colour: UNKNOWN }),
        ];
        for (const object of objects) assert.equal(await resource.foresee({ manifest: object }), "");
    });

    it("says of an adoption with an unknown value that it may change a VM, and stop it", async () => {
        const { name, resource } = await declare(virtualMachine);
        await resource.up({ metadata: { name }, spec: machineSpec() });
        const vm = { metadata: { name }, spec: { ...withCores(UNKNOWN), runStrategy: "Halted" } };
        const heirs = [
            [virtualMachine, vm, "spec"],
            [manifest, { manifest: { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", ...vm } }, "manifest"],
        ] as const;
        for (const [definition, args, input] of heirs) {
            assert.equal(
                await (await declare(definition)).resource.foresee({ ...args, adopt: true }),
                `may adopt one and change it. Not known yet: ${input} may stop the guest`,
            );
        }
    });

    it("takes one request for an object with a random name, besides discovery", async () => {
        const { cluster, resource } = await declare(manifest);
        const { wire, connection } = await startProxy(cluster);
        await resource.foresee({ manifest: configMap(), connection });
        assert.deepEqual(
            wire.requests.map(({ name }) => name),
            ["GET /api/v1", `POST ${route("cm")}`],
        );
    });

    it("says whether the guest restarts, stops, starts, or the change waits", async () => {
        const { resource } = await declare(virtualMachine);
        await resource.up({ spec: machineSpec() });
        const halted = machineSpec(({ spec }) => (spec.runStrategy = "Halted"));
        const cases = [
            [withCores(2), "never", "will not restart the guest: the change waits for its next start"],
            [withCores(2), "auto", "will restart the guest"],
            [withMemory("2Gi"), "never", "will change the guest live if KubeVirt can, else at its next start"],
            [withMemory("2Gi"), "auto", "will change the guest live if KubeVirt can may restart the guest"],
            [withMemory("1024Mi"), "auto", ""],
            [machineSpec(({ spec }) => (spec.template.metadata.labels.tier = "gold")), "auto", ""],
            [withCores(UNKNOWN), "auto", "may restart the guest"],
            [withCores(2), UNKNOWN, "may restart the guest"],
            [halted, "auto", "will stop the guest"],
            [{ ...halted, runStrategy: UNKNOWN }, "never", "may stop the guest"],
        ] as const;
        for (const [spec, restart, expected] of cases)
            assert.equal(await resource.foresee({ spec, restart }), expected);
        assert.equal(await resource.foresee({ spec: machineSpec(), restartOn: 1 }), "will restart the guest");
        assert.equal(await resource.foresee({ spec: machineSpec(), restartOn: UNKNOWN }), "may restart the guest");

        await resource.up({ spec: withCores(2) });
        assert.equal(await resource.foresee({ spec: withCores(2), restart: "auto" }), "will restart the guest");
        await resource.up({ spec: halted });
        assert.equal(await resource.foresee({ spec: withCores(3), restart: "auto" }), "will start the guest");
    });

    it("shows what changed among volumes that are secret as a whole, and of first-boot data only keys", async () => {
        const { resource } = await declare(virtualMachine);
        const args = (claimName: string, userData: string) => ({
            spec: machineSpec(({ spec, instance }) => {
                spec.runStrategy = "Halted";
                instance.volumes = [
                    { name: "root", persistentVolumeClaim: { claimName } },
                    { name: "scratch", cloudInitNoCloud: { userData } },
                ];
            }),
        });
        await resource.up(args("old", "#cloud-config\npassword: hunter2\nhostname: web\nruncmd: [a]\n"));
        const data = "spec.template.spec.volumes[1].cloudInitNoCloud.userData";
        assert.equal(
            await resource.foresee(args("new", "#cloud-config\npassword: swordfish\nhostname: web\npackages: [b]\n")),
            'spec.template.spec.volumes[0].persistentVolumeClaim.claimName: "old" → "new" ' +
                `${data}.password: changed ${data}.runcmd: removed ${data}.packages: added`,
        );
        assert.equal(await resource.foresee(args("old", "#!/bin/sh\nswordfish: x\n")), `${data}: changed`);
    });

    it("names the keys of a Secret that changed, and quotes none of its data", async () => {
        const { name, resource } = await declare(manifest);
        await resource.up(secret(name, { user: "annabel", password: "hunter2" }));
        assert.equal(
            await resource.foresee(secret(name, { user: "annabel", password: "swordfish" })),
            "manifest.stringData.password: changed",
        );
        const fresh = (await declare(manifest)).resource;
        const said = await fresh.foresee({
            manifest: { ...secret(name, { a: "hunter2" }).manifest, metadata: { labels: { a: base64("hunter2") } } },
        });
        assert.match(said, /refused: .*Invalid value: "\[secret\]"/);
    });

    it("names the paths that changed in an object that the user marked secret, and no value", async () => {
        const { name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name) });
        const marked = { paths: [["manifest"]], texts: [] };
        const said = await resource.foresee({ manifest: configMap(name, { colour: "blue" }) }, { marked });
        assert.equal(said, "manifest.data.colour: changed");
    });

    it("says that a claim grows, and adopts a volume exactly only at its size", async () => {
        const { cluster, name, resource } = await declare(dataVolume);
        await resource.up({ metadata: { name }, spec: volumeSpec() });
        await until("its claim", () => cluster.get("pvc", name));
        const sized = (size: string) => ({ metadata: { name }, spec: volumeSpec(size) });
        assert.equal(await resource.foresee(sized("2Gi")), `will expand the claim "${name}" in place`);
        const heir = (await declare(dataVolume)).resource;
        await assert.rejects(heir.foresee({ ...sized("2Gi"), adopt: "exact" }), /storage is "1Gi", not "2Gi"/);
        assert.match(await heir.foresee({ ...sized("1024Mi"), adopt: "exact" }), /^will adopt .* as it is$/);
    });
});
