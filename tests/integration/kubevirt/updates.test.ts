/** These run on the stand-ins, and under `test:real` on KubeVirt's own controllers. */
import assert from "node:assert/strict";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { assertTimesOut, BRIEFLY, declare, declareAnywhere, isReal } from "../../support/kubevirt/declare";
import { addInstancetype, addPreference, typedSpec } from "../../support/kubevirt/instancetypes";
import { machine, machineSpec, route, volumeSpec } from "../../support/kubevirt/objects";
import { GUEST, IMAGES, URLS, type Trait } from "../../support/kubevirt/script";
import { until } from "../../support/processes";

type Edit = Parameters<typeof machineSpec>[0];

const memory =
    (guest: string): Edit =>
    ({ domain }) =>
        (domain.memory.guest = guest);

const addDisk =
    (name: string, more = {}): Edit =>
    ({ instance, domain }) => {
        domain.devices.disks.push({ name: "data", disk: { bus: "scsi" } });
        instance.volumes.push({ name: "data", dataVolume: { name, ...more } });
    };

const addOwnDisk =
    (name: string, source?: object): Edit =>
    (parts) => {
        parts.spec.dataVolumeTemplates = [{ metadata: { name }, spec: volumeSpec("1Gi", source) }];
        addDisk(name)(parts);
    };

/** A VM that is up, and ways to edit it and to look at its guest. */
async function running(traits: Trait[] = [], first: Edit = () => undefined) {
    const { cluster, name, resource } = await declareAnywhere(virtualMachine, { timeouts: { update: 90_000 } });
    const argsOf = (edit: Edit, more = {}) => ({
        metadata: { name },
        spec: machineSpec((parts) => {
            parts.spec.template.metadata.annotations = { [GUEST]: traits.join() };
            edit(parts);
        }),
        ...more,
    });
    const up = (edit: Edit = () => undefined, more?: object) => resource.up(argsOf(edit, more));
    const instance = () => cluster.get("vmi", name);
    await up(first);
    const { uid } = (await instance()).metadata;
    const wasRestarted = async () => (await instance()).metadata.uid !== uid;
    return { cluster, name, resource, argsOf, up, instance, wasRestarted };
}

describe("an update of a running guest", () => {
    it("ends when hot-plugged memory and processors have arrived", async () => {
        const vm = await running(["migratable", "stalls"], ({ domain }) => (domain.cpu.sockets = 1));
        let hasEnded = false;
        const edit: Edit = ({ domain }) =>
            Object.assign(domain, { memory: { guest: "2Gi" }, cpu: { cores: 1, sockets: 2 } });
        const updating = vm.up(edit, { restart: "auto", failAfter: "1m" }).finally(() => (hasEnded = true));
        await until("the hot-plug", async () => {
            const { conditions } = (await vm.cluster.get("vm", vm.name)).status;
            return conditions.some(({ type }) => type === "HotMemoryChange");
        });
        await vm.cluster.server.kubectl(["get", "virtualmachines"]);
        assert.equal(hasEnded, false);
        await vm.cluster.tell(vm.name, "migratable");
        await updating;
        const { status } = await vm.instance();
        assert.deepEqual(
            [status.memory.guestCurrent, status.currentCPUTopology.sockets, vm.resource.outputs.restartRequired],
            ["2Gi", 2, false],
        );
        assert.equal(await vm.wasRestarted(), false);
    });

    it("says that a guest which cannot migrate needs a restart for more memory", async () => {
        const vm = await running();
        await vm.up(memory("2Gi"));
        assert.deepEqual([vm.resource.outputs.restartRequired, await vm.wasRestarted()], [true, false]);
        assert.match(vm.resource.printed.join(), /until it is restarted: .*only available for migratable VMs/);
    });

    it("says that a hot-plug which nothing takes up needs a restart, and restarts when allowed to", async () => {
        const vm = await running(["migratable", "stalls"]);
        await vm.up(memory("2Gi"), { failAfter: BRIEFLY });
        assert.deepEqual([vm.resource.outputs.restartRequired, await vm.wasRestarted()], [true, false]);
        assert.match(vm.resource.printed.join(), /until it is restarted: KubeVirt did not apply 2Gi of memory/);
        await vm.resource.refresh();
        assert.equal(await vm.up(memory("2Gi"), { failAfter: BRIEFLY }), "same");

        await vm.up(memory("2Gi"), { failAfter: BRIEFLY, restart: "auto" });
        assert.deepEqual([vm.resource.outputs.restartRequired, await vm.wasRestarted()], [false, true]);
        assert.equal((await vm.instance()).status.memory.guestCurrent, "2Gi");
    });

    it("fails when KubeVirt fails to change a guest that stays ready, and can be undone", async () => {
        const vm = await running(["migratable", "stalls"]);
        await vm.up(memory("2Gi"), { failAfter: BRIEFLY });
        await assert.rejects(
            vm.up(memory("3Gi"), { failAfter: BRIEFLY }),
            /cannot change the guest: HotPlugMemoryError: .*another memory hotplug is in progress/,
        );
        await vm.up(memory("1Gi"), { failAfter: BRIEFLY });
        assert.deepEqual([vm.resource.outputs.restartRequired, await vm.wasRestarted()], [false, false]);
    });

    it("waits for a new volume of its own to be filled, and then restarts", async () => {
        const vm = await running();
        await vm.up(addOwnDisk(vm.name), { restart: "auto" });
        assert.equal((await vm.cluster.get("dv", vm.name)).status.phase, "Succeeded");
        assert.deepEqual((await vm.instance()).spec.volumes.at(-1).dataVolume, { name: vm.name });
    });

    it("fails, and restarts nothing, when that volume cannot be filled", async () => {
        const vm = await running();
        await assert.rejects(
            vm.up(addOwnDisk(vm.name, { http: { url: URLS.missing } }), { restart: "auto", failAfter: BRIEFLY }),
            /its DataVolume .* cannot be filled: .*404/,
        );
        await vm.up(undefined, { restart: "auto" });
        assert.equal(await vm.wasRestarted(), false);
    });

    it("ends when a hot-plugged disk is in the guest, and when it is out again", async () => {
        const vm = await running();
        await (await declareAnywhere(dataVolume)).resource.up({ metadata: { name: vm.name }, spec: volumeSpec() });
        const phase = async () => (await vm.instance()).status.volumeStatus.find(({ name }) => name === "data")?.phase;
        await vm.up(addDisk(vm.name, { hotpluggable: true }), { restart: "auto" });
        assert.equal(await phase(), "Ready");
        await vm.up(undefined, { restart: "auto" });
        assert.deepEqual([await phase(), await vm.wasRestarted()], [undefined, false]);
    });

    it("ends when an interface is in the guest, and takes one that is declared absent for gone", async () => {
        const vm = await running(["migratable"]);
        await vm.cluster.server.call(
            "POST",
            "/apis/k8s.cni.cncf.io/v1/namespaces/default/network-attachment-definitions",
            {
                apiVersion: "k8s.cni.cncf.io/v1",
                kind: "NetworkAttachmentDefinition",
                metadata: { name: vm.name },
            },
        );
        const withLan =
            (state?: string): Edit =>
            ({ instance, domain }) => {
                domain.devices.interfaces.push({ name: "lan", bridge: {}, state });
                instance.networks.push({ name: "lan", multus: { networkName: vm.name } });
            };
        const cards = async () => (await vm.instance()).status.interfaces.map(({ name }) => name).filter(Boolean);
        await vm.up(withLan());
        assert.deepEqual(await cards(), ["default", "lan"]);
        await vm.up(withLan("absent"));
        assert.deepEqual([await cards(), vm.resource.outputs.restartRequired], [["default"], false]);
        await until("KubeVirt to tidy the spec", async () => {
            return (await vm.cluster.get("vm", vm.name)).spec.template.spec.networks.length === 1;
        });
        await vm.resource.refresh();
        assert.equal(await vm.up(withLan("absent")), "same");
    });

    it("restarts it once for each new restartOn, and for nothing else", async () => {
        const vm = await running();
        const uidAfter = async (more: object, edit?: Edit) => (
            await vm.up(edit, more),
            (await vm.instance()).metadata.uid
        );
        const first = await uidAfter({ restartOn: { key: "swordfish" } });
        assert.equal(await vm.wasRestarted(), true);
        assert.doesNotMatch(JSON.stringify(await vm.cluster.get("vm", vm.name)), /swordfish/);
        await vm.resource.refresh();
        assert.equal(await vm.up(undefined, { restartOn: { key: "swordfish" } }), "same");
        assert.equal(await uidAfter({ restartOn: { key: "swordfish" } }, memory("2Gi")), first);
        const second = await uidAfter({ restartOn: 2 });
        assert.notEqual(second, first);
        assert.equal(await uidAfter({}), second);
    });

    it("waits for the guest agent", async () => {
        const vm = await running(["no-agent"]);
        const waiting = () => vm.up(undefined, { waitForAgent: true });
        await assertTimesOut(vm.resource, waiting, /ready, but its guest agent has not connected/);
        await vm.cluster.tell(vm.name);
        await waiting();
    });

    it("does not wait for a guest that someone has paused", async () => {
        const vm = await running();
        await vm.cluster.tell(vm.name, "paused");
        await until("the pause", async () => (await vm.cluster.get("vm", vm.name)).status.printableStatus === "Paused");
        await vm.up(({ domain }) => (domain.cpu.cores = 2));
        assert.deepEqual([vm.resource.outputs.printableStatus, vm.resource.outputs.restartRequired], ["Paused", true]);
    });

    it("neither waits for nor starts a RerunOnFailure guest that has shut itself down, even to adopt it", async () => {
        const rerun: Edit = ({ spec }) => (spec.runStrategy = "RerunOnFailure");
        const vm = await running([], rerun);
        await vm.cluster.tell(vm.name, "powered-off");
        await until(
            "it to stop",
            async () => (await vm.cluster.get("vm", vm.name)).status.printableStatus === "Stopped",
        );
        await vm.up(rerun, { metadata: { name: vm.name, labels: { a: "b" } } });
        const heir = (await declareAnywhere(virtualMachine, { timeouts: { create: 20_000 } })).resource;
        await heir.up(vm.argsOf(rerun, { adopt: true }));
        assert.deepEqual([heir.outputs.printableStatus, await vm.instance()], ["Stopped", undefined]);
    });
});

describe("a VM that never started", () => {
    const withImage = (image: string) =>
        machineSpec(({ instance }) => (instance.volumes[0].containerDisk.image = image));
    const mistakes = {
        "a node selector": [
            machineSpec(({ instance }) => (instance.nodeSelector = { gpu: "none" })),
            /ErrorUnschedulable/,
        ],
        "an image that cannot be pulled": [withImage(IMAGES.missing), /ImagePullBackOff/],
        "an image that crashes": [withImage(IMAGES.crashing), /CrashLoopBackOff/],
    } as const;
    for (const [what, [spec, message]] of Object.entries(mistakes)) {
        it(`starts once ${what} is corrected, though KubeVirt backs off for longer than failAfter`, async () => {
            const { resource } = await declareAnywhere(virtualMachine);
            await assert.rejects(resource.up({ spec, failAfter: BRIEFLY }), message);
            const { uid } = resource.outputs;
            await resource.up({ spec: machineSpec(), failAfter: isReal ? BRIEFLY : "1s" });
            assert.deepEqual([resource.outputs.uid, resource.outputs.ready], [uid, true]);
        });
    }

    if (!isReal) {
        it("starts although KubeVirt tries the old image once more after the correction", async () => {
            const { resource, cluster } = await declare(virtualMachine);
            await assert.rejects(resource.up({ spec: withImage(IMAGES.crashing), failAfter: BRIEFLY }), /CrashLoop/);
            cluster.virt.lagging.add(resource.outputs.name);
            await resource.up({ spec: machineSpec(), failAfter: BRIEFLY });
            assert.deepEqual([resource.outputs.ready, cluster.virt.lagging.size], [true, 0]);
        });
    }

    it("is refused by the webhook for what the schema lets through, in a preview as in up", async () => {
        const { resource } = await declareAnywhere(virtualMachine);
        const cases: [Edit, RegExp][] = [
            [({ instance }) => instance.volumes.pop(), /'scratch' not found/],
            [({ instance }) => (instance.networks = []), /'default' not found/],
            [({ domain }) => (domain.devices.interfaces[0].macAddress = "nope"), /malformed MAC address/],
            [({ spec }) => (spec.runStrategy = "Sometimes"), /Invalid RunStrategy/],
        ];
        for (const [edit, message] of cases) {
            assert.match((await resource.foresee({ spec: machineSpec(edit) })).replaceAll("warning: ", ""), message);
            await assert.rejects(resource.up({ spec: machineSpec(edit) }), message);
        }
        assert.equal(resource.state, undefined);
    });
});

describe("a VM with an instancetype and a preference", () => {
    it("takes others by name, live or by a restart", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        const [small, large] = [await addInstancetype(cluster, 1), await addInstancetype(cluster, 2)];
        const [virtio, e1000] = [await addPreference(cluster, "virtio"), await addPreference(cluster, "e1000")];
        async function guestAfter(type: string, preference: string) {
            const spec = typedSpec({ name: type }, ({ spec }) => {
                spec.preference = { name: preference };
                spec.template.metadata.annotations = { [GUEST]: "migratable" };
            });
            await resource.up({ metadata: { name }, spec, restart: "auto" });
            const {
                metadata,
                spec: { domain },
                status,
            } = await cluster.get("vmi", name);
            const { currentCPUTopology, memory } = status;
            return [metadata.uid, currentCPUTopology.sockets, memory.guestCurrent, domain.devices.interfaces[0].model];
        }
        const [first] = await guestAfter(small, virtio);
        assert.deepEqual(await guestAfter(large, virtio), [first, 2, "2Gi", "virtio"]);
        assert.deepEqual((await guestAfter(large, e1000)).slice(1), [2, "2Gi", "e1000"]);
        assert.deepEqual((await guestAfter(small, e1000)).slice(1), [1, "1Gi", "e1000"]);
    });

    it("keeps what was inferred through every update, and can go from that to a name and back", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        const [inferred, named] = [await addInstancetype(cluster, 1), await addInstancetype(cluster, 2)];
        const labels = {
            "instancetype.kubevirt.io/default-instancetype": inferred,
            "instancetype.kubevirt.io/default-preference": await addPreference(cluster, "e1000"),
        };
        await (await declareAnywhere(dataVolume)).resource.up({ metadata: { name, labels }, spec: volumeSpec() });
        const infer = { inferFromVolume: "root" };
        const argsOf = (matcher: object, hostname?: string) => ({
            metadata: { name },
            spec: typedSpec(matcher, ({ spec, instance }) => {
                spec.preference = infer;
                Object.assign(instance, { hostname }).volumes[0] = { name: "root", dataVolume: { name } };
            }),
        });
        const steps = [
            [argsOf(infer), inferred],
            [argsOf(infer, "second"), inferred],
            [argsOf(infer, "third"), inferred],
            [argsOf({ name: named }), named],
            [argsOf(infer), inferred],
        ] as const;
        for (const [args, expected] of steps) {
            assert.doesNotMatch(await resource.foresee(args), /refused/);
            await resource.up(args);
            assert.equal((await cluster.get("vm", name)).spec.instancetype.name, expected);
            await resource.refresh();
            assert.equal(await resource.up(args), "same");
        }
    });
});

describe("a VM that another tool applied", () => {
    it("loses a field that the program drops, and can swap runStrategy for running", async () => {
        const { cluster, name, resource } = await declareAnywhere(virtualMachine);
        const theirs = machineSpec(({ instance }) => (instance.nodeSelector = { "kubernetes.io/os": "linux" }));
        const asApply = { "content-type": "application/apply-patch+yaml" };
        await cluster.server.call(
            "PATCH",
            `${route("vm", name)}?fieldManager=Terraform`,
            machine(name, theirs),
            asApply,
        );
        await resource.up({ metadata: { name }, spec: theirs, adopt: "exact" });
        const { runStrategy: _, ...rest } = machineSpec();
        const args = { metadata: { name }, spec: { ...rest, running: true } };
        assert.doesNotMatch(await resource.foresee(args), /refused/);
        await resource.up(args);
        const { spec } = await cluster.get("vm", name);
        assert.deepEqual(
            [spec.running, spec.runStrategy, spec.template.spec.nodeSelector],
            [true, undefined, undefined],
        );
    });
});
