/** Simulated Talos nodes on a loopback subnet of their own, with an Image Factory and the cluster's API server. */
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import { fromBase64, standardKeyPem, type KeyPair } from "../../../../providers/talos/pki/certificates";
import { atEnd } from "../../cleanup";
import { Wire } from "../../faults/wire";
import type { Etcd } from "./etcd";
import { SimulatedFactory } from "./factory";
import { SimulatedKubernetes } from "./kubernetes";
import { certify, PORT } from "./listener";
import { SimulatedNode, type NodeOptions } from "./node";

export class Site {
    readonly wire = new Wire();
    readonly factory = new SimulatedFactory(this.wire);
    readonly nodes: SimulatedNode[] = [];
    /** Every etcd that was ever founded. */
    readonly clusters: Etcd[] = [];
    /** Whether an etcd of several members has ever been without a quorum. */
    lostQuorum = false;
    /** The most nodes that were ever down at once after their first boot. */
    mostDown = 0;
    /** What the nodes and Kubernetes have done, in order. */
    readonly events: string[] = [];
    readonly kubernetes = new SimulatedKubernetes(this.events);
    apiServerIsReady = true;
    /** With one, a node is Ready a poll after its kubelet has started. */
    hasCni = false;
    /** Milliseconds until a poll shows what a change did, a learner is promoted, and etcd's image is there. */
    pollDelay: number | undefined;
    promotionDelay: number | undefined;
    pullDelay = 0;
    /** Overrides `notBefore` and `notAfter` of the kubeconfigs that nodes hand out. */
    adminValidity = {};
    prefix: string;

    private readonly authorities = new Map<string, KeyPair>();
    /** The boots in which etcd is about to start. */
    private readonly starting = new Set<string>();
    private served: Etcd | undefined;
    private readonly apiServer = createServer(
        { requestCert: true, rejectUnauthorized: false },
        async (request, response) => {
            const isReady = this.apiServerIsReady && this.served.hasQuorum;
            const code = !(request.socket as TLSSocket).authorized ? 401 : isReady ? 200 : 500;
            if (code !== 200 || request.url === "/readyz") return response.writeHead(code).end();
            const [status, body] = this.kubernetes.answer(request, await text(request));
            return response.writeHead(status).end(JSON.stringify(body));
        },
    );

    /** @param delay Milliseconds that each step of an install or a reboot takes. */
    private constructor(public delay: number) {}

    static async start(count = 1, { delay = 5, ...options }: NodeOptions & { delay?: number } = {}): Promise<Site> {
        const site = new Site(delay);
        atEnd(() => site.stop());
        await site.claimSubnet();
        await once(site.factory.server.listen(8080, `${site.prefix}1`), "listening");
        for (let made = 0; made < count; made++) await site.addNode(options);
        return site;
    }

    get clusterEndpoint(): string {
        return `https://${this.prefix}1:6443`;
    }

    get factoryUrl(): string {
        return `http://${this.prefix}1:8080`;
    }

    /** An address in this subnet where nothing listens. */
    get nowhere(): string {
        return `${this.prefix}2:${PORT}`;
    }

    async addNode(options: NodeOptions = {}): Promise<SimulatedNode> {
        const node = new SimulatedNode(this, `${this.prefix}${11 + this.nodes.length}`, options);
        this.nodes.push(node);
        await node.listener.listen(node.host);
        node.enterMaintenance();
        return node;
    }

    /** A worker has no key of the authority. In a real cluster a control plane signs for it. */
    authority(ca: KeyPair): KeyPair {
        return ca.key ? ca : this.authorities.get(ca.crt);
    }

    /** Stands in for a control plane that signs the certificates of workers. */
    trust(ca: KeyPair): void {
        this.authorities.set(ca.crt, ca);
    }

    /** Lets workers get their certificates, and etcd start, be joined and lose its quorum. Due after any change. */
    reconcile(): void {
        for (const node of this.nodes) if (node.awaitsCertificate) node.openApi();
        for (const node of this.nodes.filter(({ active }) => active?.isControlPlane)) {
            this.trust(node.active.machine.ca);
            if (this.etcdToStart(node) && !this.starting.has(node.bootId)) {
                this.starting.add(node.bootId);
                node.later(() => this.startEtcd(node));
            }
            node.pods.reconcile();
            if (node.stage === "booting" && node.etcd?.runsOn(node) && node.etcd.hasQuorum) node.stage = "running";
        }
        this.lostQuorum ||= this.clusters.some((etcd) => etcd.voters.length > 1 && !etcd.hasQuorum);
        const down = this.nodes.filter((node) => node.identity && node.stage === "off");
        this.mostDown = Math.max(this.mostDown, down.length);
    }

    /** The working etcd of the node's cluster, whether or not the node is in it. */
    clusterOf({ active }: SimulatedNode): Etcd | undefined {
        return this.clusters.find((one) => one.authority === active?.machine.ca.crt && one.hasQuorum);
    }

    stop(): void {
        for (const node of this.nodes) {
            node.powerOff();
            node.listener.close();
        }
        for (const server of [this.apiServer, this.factory.server]) server.close().closeAllConnections();
    }

    /** The one whose data the node has, else a working one that it can join. */
    private etcdToStart(node: SimulatedNode): Etcd | undefined {
        if (node.etcdService !== "Preparing") return undefined;
        const etcd = this.clusterOf(node);
        return node.etcd ?? (etcd?.admits(node) ? etcd : undefined);
    }

    private startEtcd(node: SimulatedNode): void {
        this.starting.delete(node.bootId);
        const etcd = this.etcdToStart(node);
        if (!etcd) return;
        if (!node.etcd) {
            etcd.add(node);
            const member = etcd.members.get(node);
            // Only the boot that added it does this.
            node.later(() => (member.isLearner = false), this.promotionDelay);
        }
        node.etcdService = "Running";
        if (this.served === node.etcd) return;
        this.served = node.etcd;
        const { kubernetesAuthority } = node.active;
        const { crt, key } = certify(kubernetesAuthority, {}, `${this.prefix}1`);
        const ca = fromBase64(kubernetesAuthority.crt);
        this.apiServer.setSecureContext({ ca, cert: fromBase64(crt), key: standardKeyPem(key) });
    }

    /** Whoever holds the API server's address holds the subnet. */
    private async claimSubnet(): Promise<void> {
        for (let tries = 1; ; tries++) {
            this.prefix = `127.${randomInt(16, 255)}.${randomInt(255)}.`;
            try {
                return void (await once(this.apiServer.listen(6443, `${this.prefix}1`), "listening"));
            } catch (error) {
                if (error.code !== "EADDRINUSE" || tries === 10) throw error;
            }
        }
    }
}
