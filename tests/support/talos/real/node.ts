/** One real node's power switch and disk. */
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { chownSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { tryRun } from "../../processes";
import { PORT } from "../simulator/listener";
import type { RealSite } from "./site";

/** The host's ids for a node's users. Talos runs some services as 65534. */
export const USERS = { FirstID: 200_000, IDs: 70_000 };

export function ownedFolder(...parts: string[]): string {
    const folder = path.join(...parts);
    mkdirSync(folder, { recursive: true });
    chownSync(folder, USERS.FirstID, USERS.FirstID);
    return folder;
}

export class RealNode {
    readonly host: string;
    readonly hostname: string;
    /** How often it has been started. */
    boots = 0;
    isOn = false;
    private readonly folder: string;
    private machine: ChildProcess | undefined;
    private running: Promise<void> | undefined;

    constructor(
        readonly site: RealSite,
        private readonly number: number,
    ) {
        this.host = `${site.prefix}${number}`;
        this.hostname = `node-${number}`;
        this.folder = ownedFolder(site.folder, this.hostname);
    }

    get address(): string {
        return `${this.host}:${PORT}`;
    }

    /** All that it has printed. */
    get console(): string {
        return readFileSync(path.join(this.folder, "console"), "utf8");
    }

    powerOn(): void {
        this.isOn = true;
        this.running = (async () => {
            while (this.isOn) await this.boot();
        })();
    }

    async powerOff(): Promise<void> {
        this.isOn = false;
        this.machine?.kill("SIGKILL");
        await this.running;
    }

    /** As when the guest is made anew. */
    async rebuild(): Promise<void> {
        await this.powerOff();
        this.wipe("state", "var", "boot");
        this.powerOn();
    }

    private wipe(...parts: string[]): void {
        for (const part of parts) rmSync(path.join(this.folder, part), { recursive: true, force: true, maxRetries: 5 });
    }

    private async boot(): Promise<void> {
        const { site, folder, number } = this;
        if (existsSync(path.join(folder, "boot/wipe"))) this.wipe("state", "var", "boot/wipe");
        for (const part of ["root", "state", "var", "boot"]) ownedFolder(folder, part);
        const description = {
            ...{ ...USERS, Folder: folder, Files: site.files, Cgroup: site.cgroupFor(`${number}-${++this.boots}`) },
            ...{
                Cable: `cable${number}`,
                Bridge: site.bridge,
                MAC: `02:00:00:00:00:${number.toString(16).padStart(2, "0")}`,
            },
            ...{ Address: `${this.host}/24`, Gateway: site.gateway, Hostname: this.hostname },
        };
        const output = openSync(path.join(folder, "console"), "a");
        this.machine = spawn(site.machine, [JSON.stringify(description)], { stdio: ["ignore", output, output] });
        closeSync(output);
        const [code] = await once(this.machine, "exit");
        await tryRun("ip", ["link", "delete", description.Cable]);
        if (!code) return;
        this.isOn = false;
        console.error(`${this.hostname} has crashed:\n${this.console.slice(-2000)}`);
    }
}
