/** A Talos machine: what it boots from, what is on its disk, and what it does over time. */
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { readCertificate } from "../../../../providers/talos/pki/certificates";
import { answer } from "./calls";
import { minor, type Config } from "./config";
import type { Etcd } from "./etcd";
import { certify, Listener, newKey, PORT } from "./listener";
import type { Site } from "./site";

export interface Image {
    version: string;
    schematic?: string;
}

export interface NodeOptions extends Partial<Image> {
    /** A node that boots from a disk image ignores the installer in its config. Default: an ISO. */
    bootsFrom?: "iso" | "disk";
    /** As Talos will be once the old upgrade call is removed. */
    lacksOldUpgrade?: boolean;
}

export class SimulatedNode {
    readonly listener: Listener;
    readonly hardwareId = randomUUID();
    /** Its address for as long as no config gives it another. */
    private readonly leased: string;
    image: Image;
    isInstalled: boolean;
    stage = "off";
    bootId = randomUUID();
    /** On the STATE partition, with `saved`. */
    identity: string | undefined;
    saved: Config | undefined;
    active: Config | undefined;
    /** While a config is being tried. */
    tried: { rollsBackTo: Config } | undefined;
    /** On the EPHEMERAL partition, with `etcd`. */
    data: string | undefined;
    etcd: Etcd | undefined;
    etcdService: "Waiting" | "Preparing" | "Running" | "Finished" | undefined;
    /** The config whose kubelet and control plane have come up. */
    started: Config | undefined;
    /** What the next boot runs, once an installer has written it. */
    nextImage: Image | undefined;
    pulled: string | undefined;
    /** Every write that it has accepted. */
    readonly writes: string[] = [];
    /** When it last began to answer. */
    answersSince = 0;
    awaitsCertificate = false;

    /** Ways to misbehave. */
    rollsBack = false;
    installerFails = false;
    brokenKubernetes: string | undefined;

    /** Grows when the machine is interrupted, which ends what it was doing. */
    private life = 0;
    private readonly apiKey = newKey();

    constructor(
        readonly site: Site,
        public host: string,
        readonly options: NodeOptions,
    ) {
        this.image = { version: options.version ?? "v1.12.6", schematic: options.schematic };
        this.leased = host;
        this.isInstalled = options.bootsFrom === "disk";
        this.listener = new Listener(
            site.wire,
            () => this.host,
            (...call) => answer(this, ...call),
        );
    }

    get address(): string {
        return `${this.host}:${PORT}`;
    }

    get minor(): number {
        return minor(this.image.version);
    }

    get hostname(): string {
        return this.active?.hostname ?? `talos-${this.host.split(".").at(-1)}`;
    }

    get fingerprint(): string {
        const key = readCertificate(this.listener.certificate.crt).publicKey.export({ type: "spki", format: "der" });
        return createHash("sha256").update(key).digest("base64");
    }

    /** What the factory built into the image that runs. */
    get customization() {
        return this.site.factory.schematics.get(this.image.schematic)?.customization ?? {};
    }

    /** Runs steps a delay apart, in place of whatever the machine was doing. */
    sequence(...steps: (() => unknown)[]): void {
        const life = ++this.life;
        void (async () => {
            for (const step of steps) {
                await sleep(this.site.delay);
                if (life !== this.life) return;
                await step();
                this.site.reconcile();
            }
        })();
    }

    /** Something that happens in the background, unless the machine reboots first. */
    later(action: () => unknown, delay = this.site.delay): void {
        const { bootId } = this;
        setTimeout(() => {
            if (bootId !== this.bootId || this.stage === "off") return;
            action();
            this.site.reconcile();
        }, delay).unref();
    }

    powerOff(): void {
        this.life++;
        this.goDown();
    }

    powerOn(): void {
        this.sequence(...this.bootSteps());
    }

    /** As when the guest is made anew. */
    rebuild(): void {
        this.powerOff();
        this.wipe();
        this.enterMaintenance();
    }

    enterMaintenance(): void {
        this.stage = "maintenance";
        this.listener.serve(certify(certify(undefined, { organization: "throw-away" }), {}, this.host));
    }

    firstConfig(config: Config): void {
        this.saved = config;
        if (this.isInstalled) return this.sequence(...this.bootSteps());
        // From an ISO, it answers with its config before there is anything on the disk.
        const install = () => {
            this.stage = "installing";
            this.nextImage = this.site.factory.imageOf(config.installer);
            if (this.nextImage) this.isInstalled = true;
            else this.saved = undefined;
        };
        this.sequence(
            () => this.activate(),
            install,
            () => this.goDown(),
            ...this.bootSteps(),
        );
    }

    reboot(stage = "rebooting", whileDown = () => undefined): void {
        const goDown = () => (this.goDown(), whileDown());
        this.sequence(() => (this.stage = stage), goDown, ...this.bootSteps());
    }

    /** A worker stays silent until a control plane has signed its certificate. */
    openApi(): void {
        const authority = this.site.authority(this.active.machine.ca);
        this.awaitsCertificate = !authority;
        if (!authority) return;
        this.listener.serve(certify(authority, { key: this.apiKey }, this.host), authority);
        this.answersSince = performance.now();
    }

    setActive(config: Config): void {
        this.active = config;
        this.later(() => this.startKubernetes());
    }

    wipe(): void {
        this.identity = this.saved = this.data = this.etcd = undefined;
    }

    /** The machine stays off: there is nothing left to boot. */
    wipeSystemDisk(): void {
        this.wipe();
        this.isInstalled = false;
        this.powerOff();
    }

    private goDown(): void {
        this.stage = "off";
        this.awaitsCertificate = false;
        this.active = this.tried = this.started = this.etcdService = this.pulled = undefined;
        this.listener.silence();
        this.site.reconcile();
    }

    private activate(): void {
        this.active = this.saved;
        this.stage = "booting";
        this.listener.silence();
        this.openApi();
    }

    private bootSteps() {
        const boot = async () => {
            this.bootId = randomUUID();
            if (this.nextImage && !(this.rollsBack && this.identity)) this.image = this.nextImage;
            this.nextImage = undefined;
            const address = this.saved?.address?.startsWith(this.site.prefix) ? this.saved.address : this.leased;
            if (address !== this.host) {
                this.listener.silence();
                await this.listener.listen((this.host = address));
            }
            if (!this.saved) return this.enterMaintenance();
            this.identity ??= randomBytes(16).toString("hex");
            this.data ??= randomUUID();
            this.activate();
            if (this.active.isControlPlane) this.etcdService = "Waiting";
        };
        const startServices = () => {
            if (!this.active) return;
            this.startKubernetes();
            if (this.active.isControlPlane) this.etcdService = "Preparing";
            else this.stage = "running";
        };
        return [boot, startServices];
    }

    private startKubernetes(): void {
        this.started = this.active?.kubernetes === this.brokenKubernetes ? undefined : this.active;
    }
}
