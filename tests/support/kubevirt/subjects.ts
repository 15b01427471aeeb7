import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { dataVolume } from "../../../providers/kubevirt/resources/data-volume";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { virtualMachine } from "../../../providers/kubevirt/resources/virtual-machine";
import { oncePerFile } from "../cleanup";
import { freePort, until } from "../processes";
import type { Specimen, Subject } from "../subject";
import { bytesIn } from "./admission";
import { ApiServer, base64 } from "./api-server";
import { sharedStage } from "./declare";
import { machineSpec, route, volumeSpec, type Short } from "./objects";
import { startProxy } from "./proxy";
import { digestOf, UPLOADED } from "./script";
import type { Stage } from "./stage";

const otherServer = oncePerFile(() => ApiServer.start());

/** What is the same for every kind. Each object that the resource may make has a name that begins with its own. */
function specimenOf(cluster: Stage, kind: Short, name: string, wiredArgs = (_url: string) => ({})) {
    const { server } = cluster;
    const objects = async () => (await cluster.list(kind)).filter(({ metadata }) => metadata.name.startsWith(name));
    const proxies = [];
    return {
        instances: async () => (await objects()).map(({ metadata }) => metadata.uid),
        vanish: (outputs) => cluster.remove(kind, outputs.name),
        unreachable: async () => ({
            connection: {
                kubeconfig: server.kubeconfig({ cluster: { server: `https://127.0.0.1:${await freePort()}` } }),
            },
        }),
        elsewhere: async () => ({ connection: { kubeconfig: (await otherServer()).kubeconfig() } }),
        async wired() {
            const proxy = await startProxy(cluster);
            proxies.push(proxy);
            return { wire: proxy.wire, args: { connection: proxy.connection, ...wiredArgs(proxy.url) } };
        },
        secrets: [server.tokens.admin],
        async dispose() {
            proxies.forEach((proxy) => proxy.close());
            for (const { metadata } of await objects()) await server.call("DELETE", route(kind, metadata.name));
        },
    } satisfies Partial<Specimen>;
}

async function foreign(cluster: Stage, kind: Short, object, args: Record<string, unknown>) {
    await cluster.server.call("POST", `${route(kind)}?fieldManager=someone-else`, object);
    const snapshot = async () => {
        const { metadata, spec, data } = await cluster.get(kind, object.metadata.name);
        return { uid: metadata.uid, labels: metadata.labels, spec, data };
    };
    return { args, snapshot };
}

export const manifestSubject: Subject = {
    definition: manifest,
    async prepare(name) {
        const cluster = await sharedStage();
        const password = randomBytes(8).toString("hex");
        const object = (metadata: object, user = "ann") => ({
            apiVersion: "v1",
            kind: "Secret",
            metadata,
            stringData: { user, password },
        });
        const common = specimenOf(cluster, "secret", name);
        return {
            ...common,
            args: { connection: cluster.connection, manifest: object({}) },
            update: { manifest: object({}, "bea") },
            replace: { manifest: object({ name: `${name}-other` }) },
            secrets: [...common.secrets, password, base64(password)],
            async verify({ manifest }, outputs) {
                const { data } = await cluster.get("secret", outputs.name);
                assert.deepEqual(data, { user: base64(manifest.stringData.user), password: base64(password) });
            },
            drift: (outputs) => cluster.merge("secret", outputs.name, { data: { user: base64("eve") } }),
            foreign: () => foreign(cluster, "secret", object({ name }, "eve"), { manifest: object({ name }) }),
        };
    },
};

/** An upload, since that takes the most steps. */
export const dataVolumeSubject: Subject = {
    definition: dataVolume,
    async prepare(name) {
        const cluster = await sharedStage();
        const image = randomBytes(4096);
        const upload = { path: cluster.server.file(`${name}.img`, image), caCert: cluster.server.certificates.ca };
        const spec = volumeSpec("1Gi", { upload: {} });
        const labels = { tier: "gold" };
        const object = { apiVersion: "cdi.kubevirt.io/v1beta1", kind: "DataVolume", metadata: { name }, spec };
        return {
            ...specimenOf(cluster, "dv", name, (proxyUrl) => ({
                upload: { ...upload, proxyUrl },
            })),
            args: { connection: cluster.connection, metadata: { labels }, spec, upload },
            update: { spec: volumeSpec("2Gi", { upload: {} }) },
            replace: { spec: volumeSpec("1Gi", { upload: {} }, "fixed"), allowDataLoss: true },
            async verify(args, outputs) {
                const [{ metadata, status }, claim] = [
                    await cluster.get("dv", outputs.name),
                    await cluster.get("pvc", outputs.name),
                ];
                assert.deepEqual([status.phase, metadata.labels.tier], ["Succeeded", "gold"]);
                assert.equal(claim.metadata.annotations[UPLOADED], digestOf(image));
                assert.ok(
                    bytesIn(claim.status.capacity.storage) >= bytesIn(args.spec.storage.resources.requests.storage),
                );
            },
            drift: (outputs) => cluster.merge("dv", outputs.name, { metadata: { labels: { tier: "tin" } } }),
            foreign: () => foreign(cluster, "dv", object, { metadata: { name, labels } }),
        };
    },
};

export const virtualMachineSubject: Subject = {
    definition: virtualMachine,
    async prepare(name) {
        const cluster = await sharedStage();
        const userData = `#cloud-config\npassword: ${randomBytes(8).toString("hex")}\n`;
        const specWith = (cores: number) =>
            machineSpec(({ instance, domain }) => {
                domain.cpu.cores = cores;
                instance.volumes[1] = { name: "scratch", cloudInitNoCloud: { userData } };
            });
        const object = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", metadata: { name }, spec: specWith(1) };
        const common = specimenOf(cluster, "vm", name);
        return {
            ...common,
            args: { connection: cluster.connection, spec: specWith(1), waitForAddress: true, restart: "auto" },
            update: { spec: specWith(2) },
            replace: { metadata: { name: `${name}-other` } },
            secrets: [...common.secrets, userData],
            async verify({ spec }, outputs) {
                const [vm, instance] = [await cluster.get("vm", outputs.name), await cluster.get("vmi", outputs.name)];
                assert.deepEqual([vm.spec.runStrategy, vm.status.ready], ["Always", true]);
                assert.equal(instance.spec.domain.cpu.cores, spec.template.spec.domain.cpu.cores);
                assert.equal(outputs.address, instance.status.interfaces[0].ipAddresses[1]);
            },
            async drift(outputs) {
                await cluster.merge("vm", outputs.name, { spec: { runStrategy: "Halted" } });
                await until("the guest to stop", async () => !(await cluster.get("vm", outputs.name)).status.ready);
            },
            foreign: () => foreign(cluster, "vm", object, { metadata: { name } }),
        };
    },
};

export const subjects = [manifestSubject, dataVolumeSubject, virtualMachineSubject];
