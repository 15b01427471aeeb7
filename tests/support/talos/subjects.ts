import assert from "node:assert/strict";
import { parse } from "yaml";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { sampleBundle } from "../../../providers/talos/pki/generate";
import { bootstrap } from "../../../providers/talos/resources/bootstrap";
import { kubeconfig } from "../../../providers/talos/resources/kubeconfig";
import { machineConfig } from "../../../providers/talos/resources/machine-config";
import { schematic } from "../../../providers/talos/resources/schematic";
import { secrets } from "../../../providers/talos/resources/secrets";
import type { Subject } from "../subject";
import {
    argsFor,
    bootstrapByHand,
    bundle,
    configFor,
    configureByHand,
    CONTROL_PLANE,
    label,
    secretTexts,
    startSite,
} from "./fixtures";
import { parseConfig } from "./simulator/config";
import type { Site } from "./simulator/site";

function onSite(site: Site) {
    return {
        wired: async () => ({ wire: site.wire }),
        unreachable: async () => ({ node: site.nowhere }),
        async elsewhere() {
            const stranger = await site.addNode();
            await configureByHand(stranger, { ...CONTROL_PLANE, secrets: sampleBundle("stranger") });
            return { node: stranger.address };
        },
        refusalElsewhere: /belongs to another cluster/,
        secrets: secretTexts(),
        dispose: async () => site.stop(),
    };
}

async function controlPlanes(count: number): Promise<Site> {
    const site = await startSite(count, { delay: 1, bootsFrom: "disk", version: "v1.11.6" });
    await Promise.all(site.nodes.map((node) => configureByHand(node, { ...CONTROL_PLANE, talosVersion: "v1.11.6" })));
    return site;
}

/** A control plane that joins two others, is upgraded with a new config, and leaves again. */
export const machineConfigSubject: Subject = {
    definition: machineConfig,
    lacks: ["replace", "foreign"],
    async prepare() {
        const site = await controlPlanes(2);
        await bootstrapByHand(site.nodes[0]);
        const node = await site.addNode();
        const versions = { ...CONTROL_PLANE, contract: "v1.11", kubernetesVersion: "v1.34.1" };
        const [etcd] = site.clusters;
        return {
            ...onSite(site),
            args: argsFor(node, { ...versions, talosVersion: "v1.11.6" }, { onDelete: "reset" }),
            update: { config: configFor(site, { ...versions, ...label("yes") }) },
            async instances() {
                if (!node.saved) assert.ok(!etcd.members.has(node) || node.writes.length === 0, "it has left etcd");
                return node.saved ? [node.identity] : [];
            },
            async verify({ config }, outputs) {
                const version = parseConfig(config).installer.split(":")[1];
                assert.deepEqual([node.active?.text, node.saved?.text], [config, config]);
                assert.deepEqual([node.image.version, outputs.version], [version, version]);
                assert.ok(node.identity && !node.nextImage, "it has booted from its disk");
                assert.ok(!site.lostQuorum);
            },
            drift: async () =>
                node.setActive((node.saved = parseConfig(`${node.saved.text.replace("wipe: false", "wipe: true")}`))),
            async vanish() {
                etcd.members.delete(node);
                node.rebuild();
            },
        };
    },
};

export const bootstrapSubject: Subject = {
    definition: bootstrap,
    lacks: ["drift", "replace", "foreign", "vanish"],
    async prepare() {
        const site = await controlPlanes(2);
        const [first, second] = site.nodes;
        return {
            ...onSite(site),
            args: { node: first.address, secrets: bundle, peers: [second.address] },
            update: { node: second.address, peers: [first.address] },
            instances: async () => site.clusters.map((_, at) => `etcd ${at}`),
            async verify({ node }) {
                assert.ok(site.clusters[0].hasQuorum);
                assert.ok(site.clusters[0].voters.some(({ address }) => address === node));
            },
            survivesDelete: true,
        };
    },
};

export const kubeconfigSubject: Subject = {
    definition: kubeconfig,
    lacks: ["drift", "replace", "foreign", "vanish"],
    async prepare() {
        const site = await controlPlanes(1);
        const [node] = site.nodes;
        await bootstrapByHand(node);
        return {
            ...onSite(site),
            args: { node: node.address, secrets: bundle },
            update: { clusterEndpoint: `${site.clusterEndpoint}/` },
            // It lives in state alone.
            instances: async () => ["kubeconfig"],
            async verify({ clusterEndpoint = site.clusterEndpoint }, outputs) {
                const cluster = { server: clusterEndpoint, "certificate-authority-data": bundle.certs.k8s.crt };
                assert.deepEqual(parse(outputs.kubeconfig).clusters[0].cluster, cluster);
            },
            survivesDelete: true,
        };
    },
};

export const schematicSubject: Subject = {
    definition: schematic,
    lacks: ["update", "drift", "replace", "foreign", "vanish", "elsewhere"],
    async prepare(name) {
        const site = await startSite(0);
        const registered = () => [...site.factory.schematics.keys()].slice(1);
        return {
            args: { factoryUrl: site.factoryUrl, customization: { extraKernelArgs: [name] } },
            instances: async () => registered(),
            async verify({ customization }, { schematicId }) {
                assert.deepEqual(site.factory.schematics.get(schematicId), { customization });
            },
            wired: async () => ({ wire: site.wire }),
            unreachable: async () => ({ factoryUrl: `http://${site.nowhere}` }),
            survivesDelete: true,
            dispose: async () => site.stop(),
        };
    },
};

/** It makes no request, so there is no wire. */
export const secretsSubject: Subject = {
    definition: secrets,
    lacks: ["drift", "foreign", "vanish", "unreachable", "elsewhere", "wired"],
    async prepare() {
        let current: string;
        return {
            args: { talosVersion: "v1.6.6" },
            update: { kubernetesVersion: "v1.28.7" },
            replace: { bundle: writeDocuments([bundle]), allowDataLoss: true },
            instances: async () => [(current ??= "first")],
            async verify({ kubernetesVersion = "v1.29.2", bundle: given }, outputs) {
                assert.deepEqual([outputs.contract, outputs.kubernetesVersion], ["v1.6", kubernetesVersion]);
                assert.equal(outputs.bundle, given ?? outputs.bundle);
                if (given) current = "given";
            },
            survivesDelete: true,
        };
    },
};

export const subjects = [secretsSubject, machineConfigSubject, bootstrapSubject, kubeconfigSubject, schematicSubject];
