/** A cluster's secrets and configs, for tests that drive the providers directly. */
import { generateConfig } from "../../../providers/talos/config/generate";
import { sampleBundle } from "../../../providers/talos/pki/generate";
import { machineConfig } from "../../../providers/talos/resources/machine-config";
import { stringsIn } from "../../../providers/util/values";
import { skippingClock } from "../clocks";
import { Driver, type DriverOptions } from "../driver";
import { until } from "../processes";
import { parseConfig } from "./simulator/config";
import { Etcd } from "./simulator/etcd";
import type { NodeOptions, SimulatedNode } from "./simulator/node";
import { Site } from "./simulator/site";

export const bundle = sampleBundle("tests");

/** Every key and token of a bundle. Certificates and the cluster's id are public. */
export function secretTexts({ cluster, secrets, trustdinfo, certs } = bundle): string[] {
    return stringsIn([cluster.secret, secrets, trustdinfo, Object.values(certs).map(({ key }) => key)]);
}

export function configFor({ clusterEndpoint }: Pick<Site, "clusterEndpoint">, overrides: object = {}): string {
    const base = { clusterName: "test", machineType: "worker", secrets: bundle, talosVersion: "v1.12.6" };
    return generateConfig({ ...base, clusterEndpoint, ...overrides });
}

/** The inputs of a MachineConfig. `config` holds overrides for `generateConfig`. */
export function argsFor(node: SimulatedNode, config: object = {}, overrides: object = {}) {
    return { node: node.address, secrets: bundle, config: configFor(node.site, config), ...overrides };
}

export const label = (value: string) => ({ patches: [{ machine: { nodeLabels: { changed: value } } }] });

/** A site in which workers get their certificates without a control plane. */
export async function startSite(count = 1, options: NodeOptions & { delay?: number } = {}): Promise<Site> {
    const site = await Site.start(count, options);
    site.trust(bundle.certs.os);
    return site;
}

/** As someone else would, without the provider. */
export async function configureByHand(node: SimulatedNode, config: object = {}): Promise<void> {
    node.firstConfig(parseConfig(configFor(node.site, config)));
    await until("the node to boot", () => node.started);
}

export async function bootstrapByHand(node: SimulatedNode): Promise<void> {
    const { site } = node;
    const etcd = new Etcd(node.active.machine.ca.crt);
    site.clusters.push(etcd);
    etcd.add(node);
    site.reconcile();
    const controlPlanes = site.nodes.filter(({ active }) => active?.isControlPlane);
    await until("all to join", () => etcd.hasQuorum && etcd.voters.length === controlPlanes.length);
}

export const CONTROL_PLANE = { machineType: "controlplane" };

/** The inputs that name a node. */
export const target = ({ address }, more = {}) => ({ node: address, secrets: bundle, ...more });

export const machinePatch = (machine: object) => ({ patches: [{ machine }] });

/** Waits cost little real time, and nodes still get some. */
export const nodeDriver = (options: DriverOptions = {}) =>
    new Driver(machineConfig, { clock: skippingClock(), ...options });

export async function startControlPlanes(count = 1) {
    const site = await startSite(count);
    await Promise.all(site.nodes.map((node) => configureByHand(node, CONTROL_PLANE)));
    return site;
}
