import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { Driver } from "../../support/driver";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { assertTimesOut, declare } from "../../support/kubevirt/declare";
import { addInstancetype, typedSpec } from "../../support/kubevirt/instancetypes";
import { machine, machineSpec, volumeSpec } from "../../support/kubevirt/objects";
import { until } from "../../support/processes";
import { EDITS, HARMLESS, specOf } from "./drift-cases";

const withCores = (cores: number) => machineSpec(({ domain }) => (domain.cpu.cores = cores));
const withStrategy = (strategy: string) => machineSpec(({ spec }) => (spec.runStrategy = strategy));
const withRoot = (source: object) => machineSpec(({ instance }) => (instance.volumes[0] = { name: "root", ...source }));

function withOwnVolume(name: string, volume: object) {
    return { ...withRoot({ dataVolume: { name } }), dataVolumeTemplates: [{ metadata: { name }, spec: volume }] };
}

describe("VirtualMachine", () => {
    afterEach(async () => {
        const cluster = await sharedCluster();
        cluster.behaviour = { minor: 9 };
        cluster.virt.lag = 0;
    });

    it("waits as its run strategy implies, also when the controller is slow", async () => {
        const { cluster, resource } = await declare(virtualMachine);
        cluster.virt.lag = 40;
        const { runStrategy: _, ...older } = machineSpec();
        const steps = [
            [withStrategy("Manual"), false],
            [{ ...older, running: true }, true],
            [withStrategy("Halted"), false],
            [withStrategy("Once"), true],
        ] as const;
        for (const [spec, runs] of steps) {
            await resource.up({ spec, waitForAddress: true });
            const { name, ready, address } = resource.outputs;
            assert.deepEqual([ready, !!address, !!(await cluster.get("vmi", name))], [runs, runs, runs]);
        }
    });

    it("takes neither a link-local address nor one of the guest's own bridges", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const args = { metadata: { name }, spec: machineSpec(), waitForAddress: "default" };
        await assert.rejects(resource.preview({ ...args, waitForAddress: "eth0" }), /has no interface "eth0"/);
        cluster.virt.withoutLease.add(name);
        await assertTimesOut(resource, () => resource.up(args), /timed out.*ready, but has no usable address/);
        assert.equal(resource.outputs.address, undefined);
        cluster.virt.withoutLease.delete(name);
        cluster.virt.retryAll();
        await resource.up(args);
        assert.match(resource.outputs.addresses.join(), /^198\.51\.100\.\d+$/);
    });

    it("keeps the UUID, serial, PCI layout and MAC that the cluster assigned", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        cluster.behaviour.macs = "reallocate";
        const identity = async () => {
            const { metadata, spec } = (await cluster.get("vm", name)).spec.template;
            const { firmware, devices } = spec.domain;
            return [
                firmware.uuid,
                firmware.serial,
                metadata.annotations["kubevirt.io/pci-topology-version"],
                devices.interfaces[0].macAddress,
            ];
        };
        const spec = machineSpec(({ spec, domain }) => {
            domain.firmware = { bootloader: { bios: {} } };
            spec.template.metadata.annotations = { note: "mine" };
        });
        await resource.up({ metadata: { name }, spec });
        const assigned = await identity();
        assert.ok(assigned.every(Boolean));
        await resource.up({ metadata: { name }, spec: machineSpec() });
        assert.deepEqual(await identity(), assigned);
        assert.equal((await cluster.get("vm", name)).spec.template.spec.domain.firmware.bootloader, undefined);
    });

    it("shows that an edit needs a restart, and restarts once when allowed to", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const instance = async () => (await cluster.get("vmi", name)).metadata.uid;
        await resource.up({ metadata: { name }, spec: withCores(1) });
        const first = await instance();
        cluster.virt.lag = 60;
        await resource.up({ metadata: { name }, spec: withCores(2) });
        assert.deepEqual([resource.outputs.restartRequired, await instance()], [true, first]);
        assert.match(resource.printed.join(), /old settings until it is restarted/);
        await resource.refresh();
        assert.equal(await resource.preview({ metadata: { name }, spec: withCores(2) }), "same");

        await resource.up({ metadata: { name }, spec: withCores(2), restart: "auto" });
        assert.notEqual(await instance(), first);
        assert.deepEqual([resource.outputs.restartRequired, resource.outputs.ready], [false, true]);
        assert.equal(cluster.virt.restarts.filter((one) => one === name).length, 1);
    });

    it("adopts what kubectl made without a restart, even when one is due", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        await cluster.server.kubectl(["apply", "-f", "-"], machine(name, withCores(1)));
        await until("readiness", async () => (await cluster.get("vm", name)).status?.ready);
        await cluster.merge("vm", name, { spec: withCores(2) });
        const [vm, instance] = [await cluster.get("vm", name), await cluster.get("vmi", name)];
        const args = { metadata: { name }, spec: withCores(2), adopt: true, restart: "auto" };
        await resource.up(args);
        await resource.refresh();
        assert.equal(await resource.up(args), "same");
        assert.deepEqual((await cluster.get("vm", name)).spec, vm.spec);
        assert.equal((await cluster.get("vmi", name)).metadata.uid, instance.metadata.uid);
    });

    it("survives a move from Manifest", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: machine(name, machineSpec()) });
        resource.options.deployment = new Deployment(() => undefined);
        await new Driver(virtualMachine, resource.options).up({ metadata: { name }, spec: machineSpec(), adopt: true });
        await resource.destroy();
        assert.equal((await cluster.get("vm", name)).metadata.deletionTimestamp, undefined);
    });

    it("never reports an edit to its own volumes as applied, and is not gone before they are", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const sized = (size: string) => ({ metadata: { name }, spec: withOwnVolume(name, volumeSpec(size)) });
        await resource.up(sized("1Gi"));
        assert.equal(await resource.preview(sized("1024Mi")), "same");
        await assert.rejects(resource.preview(sized("512Mi")), /spec.dataVolumeTemplates: .*discard its data/);
        await assert.rejects(
            resource.preview({ ...sized("1Gi"), metadata: { name: "other" } }),
            /metadata.name: .*discard/,
        );

        await cluster.merge("vm", name, { spec: sized("5Gi").spec });
        await resource.refresh();
        assert.equal(await resource.up(sized("1Gi")), "update", "someone else's edit is undone in place");

        assert.equal(await resource.up({ ...sized("512Mi"), allowDataLoss: true }), "replace");
        assert.equal((await cluster.get("dv", name)).spec.storage.resources.requests.storage, "512Mi");
        cluster.virt.lag = 100;
        await resource.destroy();
        assert.deepEqual([await cluster.get("dv", name), await cluster.get("pvc", name)], [undefined, undefined]);
    });

    it("refuses that edit as a Manifest too", async () => {
        const { name, resource } = await declare(manifest);
        const sized = (size: string) => ({ manifest: machine(name, withOwnVolume(name, volumeSpec(size))) });
        await resource.up(sized("1Gi"));
        await assert.rejects(resource.preview(sized("2Gi")), /manifest.spec.dataVolumeTemplates: .*discard its data/);
    });

    it("tells why its own volume cannot be filled", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const url = `https://images.test/${name}`;
        cluster.cdi.missingUrls.add(url);
        const spec = withOwnVolume(name, volumeSpec("1Gi", { http: { url } }));
        await assert.rejects(resource.up({ spec, failAfter: "100ms" }), /its DataVolume .* cannot be filled: .*404/);
    });

    it("takes another instancetype where the revision of the old one stands in the spec, as in KubeVirt 1.4", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        cluster.behaviour.minor = 4;
        for (const size of [1, 2]) {
            const type = await addInstancetype(cluster, size);
            await resource.up({ metadata: { name }, spec: typedSpec({ name: type }) });
            assert.deepEqual((await cluster.get("vm", name)).spec.instancetype, {
                name: type,
                revisionName: `${name}-${type}`,
            });
        }
    });

    it("fails at once on an unknown field, naming it", async () => {
        const { resource } = await declare(virtualMachine);
        await assert.rejects(
            resource.up({ spec: { ...machineSpec(), runStrategi: "x" } }),
            /\.spec\.runStrategi: field not declared in schema$/,
        );
    });
});

describe("a VM's drift", () => {
    afterEach(async () => void ((await sharedCluster()).behaviour = { minor: 9 }));

    for (const minor of [4, 9]) {
        for (const [title, one] of Object.entries(HARMLESS)) {
            it(`is not ${title}, in KubeVirt 1.${minor}`, async () => {
                const { cluster, name, resource } = await declare(virtualMachine);
                cluster.behaviour = { minor, macs: one.macs };
                const args = { metadata: { name }, spec: specOf(one) };
                await resource.up(args);
                if (one.edit) await cluster.edit("vm", name, one.edit);
                await resource.refresh();
                assert.equal(await resource.up(args), "same");
                assert.deepEqual(resource.printed, []);
            });
        }
    }

    for (const [title, one] of Object.entries(EDITS)) {
        it(`is ${title}, which is repaired`, async () => {
            const { cluster, name, resource } = await declare(virtualMachine);
            cluster.behaviour.macs = "kubemacpool";
            const args = { metadata: { name }, spec: specOf(one) };
            await resource.up(args);
            const { spec } = await cluster.get("vm", name);
            await cluster.edit("vm", name, one.edit);
            await resource.refresh();
            assert.notDeepEqual(resource.outputs.spec, args.spec, "the refresh shows it");
            assert.equal(await resource.up(args), "update");
            assert.deepEqual((await cluster.get("vm", name)).spec, spec);
        });
    }

    it("shows only the field that changed", async () => {
        const { cluster, name, resource } = await declare(virtualMachine);
        const withCores = (cores) =>
            machineSpec(({ domain }) => Object.assign(domain, { cpu: { cores }, memory: { guest: "1024Mi" } }));
        await resource.up({ metadata: { name }, spec: withCores(1) });
        await cluster.edit("vm", name, EDITS["a change of cores"].edit);
        await resource.refresh();
        assert.deepEqual(resource.outputs.spec, withCores(4));
    });
});
