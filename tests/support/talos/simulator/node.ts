/** A Talos machine: what it boots from, what is on its disk, and what it does over time. */
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { readCertificate } from "../../../../providers/talos/pki/certificates";
import { answer } from "./calls";
import { minor, type Config } from "./config";
import type { Etcd } from "./etcd";
import { certify, Listener, newKey, PORT } from "./listener";
import { StaticPods } from "./pods";
import type { Site } from "./site";

export const DISK = "/dev/sda";

export interface Image {
    version: string;
    schematic?: string;
}

export interface NodeOptions extends Partial<Image> {
    /** A node that boots from a disk image ignores the installer in its config. Default: an ISO. */
    bootsFrom?: "iso" | "disk";
    platform?: string;
    /** systemd-boot always takes the command line from the image. Default: GRUB. */
    bootloader?: "grub" | "sd-boot" | "secure boot";
    /** As Talos will be once the old upgrade call is removed. */
    lacksOldUpgrade?: boolean;
}

export class SimulatedNode {
    readonly listener: Listener;
    readonly hardwareId = randomUUID();
    /** Its address for as long as no config gives it another. */
    private readonly leased: string;
    image: Image;
    platform: string;
    kernelArgs: string[] = [];
    isInstalled: boolean;
    installError: string | undefined;
    stage = "off";
    bootId = randomUUID();
    /** On the STATE partition, with `saved`. */
    identity: string | undefined;
    saved: Config | undefined;
    /** The saved config is a resource only in the boot that saved it. */
    showsSaved = false;
    active: Config | undefined;
    /** While a config is being tried. */
    tried: { rollsBackTo: Config } | undefined;
    /** On the EPHEMERAL partition, with `etcd`. */
    data: string | undefined;
    etcd: Etcd | undefined;
    etcdService: "Waiting" | "Preparing" | "Running" | "Finished" | "Failed" | undefined;
    /** The config whose kubelet and control plane have come up. */
    started: Config | undefined;
    isReady = false;
    readonly pods = new StaticPods(this);
    /** Counts the bootstraps that have begun to pull etcd's image. Each cancels the one before. */
    etcdPulls = 0;
    /** What the next boot runs, once an installer has written it. */
    nextImage: Image | undefined;
    private nextUki: { platform: string; isSigned: boolean; kernelArgs: string[] } | undefined;
    pulled: string | undefined;
    /** Every write that it has accepted. */
    readonly writes: string[] = [];
    /** When it last began to answer. */
    answersSince = 0;
    awaitsCertificate = false;

    /** Ways to misbehave. */
    rollsBack = false;
    installerFails = false;
    /** It accepts so many upgrades and resets, and does nothing. */
    busyFor = 0;
    brokenKubernetes: string | undefined;

    /** Grows when the machine is interrupted, which ends what it was doing. */
    private life = 0;
    private lifeInSequence: number | undefined;
    private readonly apiKey = newKey();

    constructor(
        readonly site: Site,
        public host: string,
        readonly options: NodeOptions,
    ) {
        this.image = { version: options.version ?? "v1.12.6", schematic: options.schematic };
        this.platform = options.platform ?? "metal";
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

    /** `stage` shows that only after the first delay. */
    get isInSequence(): boolean {
        return this.lifeInSequence === this.life;
    }

    /** Runs steps a delay apart, in place of whatever the machine was doing. */
    sequence(...steps: (() => unknown)[]): void {
        const life = (this.lifeInSequence = ++this.life);
        void (async () => {
            for (const step of steps) {
                await sleep(this.site.delay);
                if (life !== this.life) return;
                await step();
                this.site.reconcile();
            }
            if (life === this.life) this.lifeInSequence = undefined;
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
        const begin = () => {
            this.installError = undefined;
            // From 1.13 on, it answers with its config before there is anything on the disk.
            if (this.minor >= 13) this.activate();
            else this.listener.silence();
        };
        const install = () => {
            this.stage = "installing";
            this.isInstalled = (config.disk ?? DISK) === DISK && !!this.site.factory.imageOf(config.installer);
            if (this.isInstalled) return this.writeImage(config.installer, config);
            if (this.minor < 14) return void (this.saved = undefined);
            this.installError = `failed to pull ${config.installer}`;
            this.life++;
        };
        this.sequence(begin, install, () => this.goDown(), ...this.bootSteps());
    }

    /** What an installer does. GRUB's command line is built anew from the config, unless that says otherwise. */
    writeImage(installer: string, config = this.active): void {
        const uki = this.site.factory.ukiOf(installer);
        const usesUki = (this.options.bootloader ?? "grub") !== "grub" || config.usesUkiCommandLine;
        this.nextImage = this.site.factory.imageOf(installer);
        this.nextUki = usesUki ? uki : { ...uki, platform: this.platform, kernelArgs: config.kernelArgs };
    }

    reboot(stage = "rebooting", whileDown = (): unknown => undefined): void {
        const stopServices = () => {
            this.stage = stage;
            this.etcdService &&= "Finished";
        };
        const goDown = () => (this.goDown(), whileDown());
        this.site.events.push(`${this.hostname} reboots`);
        this.sequence(stopServices, goDown, ...this.bootSteps());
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
        this.later(() => this.startKubernetes(), this.site.pollDelay);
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
        this.awaitsCertificate = this.showsSaved = this.isReady = false;
        this.pods.clear();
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
            if (this.nextImage && !(this.rollsBack && this.identity)) {
                if (this.options.bootloader === "secure boot" && !this.nextUki.isSigned) return this.powerOff();
                this.image = this.nextImage;
                ({ platform: this.platform, kernelArgs: this.kernelArgs } = this.nextUki);
            }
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
        const { active, started, site } = this;
        const isBroken = active.kubernetes === this.brokenKubernetes || active.kubelet.extraArgs?.["no-such-flag"];
        this.started = isBroken ? undefined : active;
        if (active.kubernetes !== started?.kubernetes)
            site.events.push(`${this.hostname} runs kubelet:${active.kubernetes}`);
        this.later(() => (this.isReady = site.hasCni && !!this.started), site.pollDelay);
    }
}
