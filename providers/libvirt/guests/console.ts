/** What a guest prints while it is waited for. libvirt keeps none of it, so it is recorded as it comes. */
import { open } from "node:fs/promises";
import { Keyed } from "../../util/shared-read";
import { KiB } from "../../util/size";
import { SECOND } from "../../util/time";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import type { DomainHandle } from "../client/rpc/handles";
import { isLocal } from "../storage/chains";

const KEPT = 64 * KiB;
/** A console serves one reader at a time, so it is given back once nobody has asked for this long. */
const IDLE_LIMIT = 5 * SECOND;

class Recording {
    private bytes = Buffer.alloc(0);
    private idle: NodeJS.Timeout | undefined;

    get text(): string {
        return this.bytes.toString();
    }

    /** It never takes the console from someone else, and is not hurt if someone takes it. */
    keepUp(libvirt: Libvirt, domain: DomainHandle): void {
        if (this.idle) return void this.idle.refresh();
        const take = (more: Buffer) => void (this.bytes = Buffer.concat([this.bytes, more]).subarray(-KEPT));
        const following = libvirt
            .follow(domains.openConsole, { domain, device: undefined, flags: 0 }, take)
            .catch(() => undefined);
        this.idle = setTimeout(() => {
            this.idle = undefined;
            void following.then((stop) => stop?.());
        }, IDLE_LIMIT).unref();
    }
}

const recordings = () => new Keyed(() => new Recording());

/** All that this run of the guest has printed since the first call. Call it every few seconds to go on recording. */
export function recordConsole(libvirt: Libvirt, domain: DomainHandle): string {
    const recording = libvirt.shared(recordings).for(`${domain.uuid} ${domain.id}`);
    recording.keepUp(libvirt, domain);
    return recording.text;
}

/** The end of a console's log, where that is on this machine and may be read. */
export async function readConsoleLog(libvirt: Libvirt, path: string | undefined): Promise<string> {
    const read = async (from: string) => {
        const file = await open(from);
        try {
            const { size } = await file.stat();
            const length = Math.min(size, KEPT);
            return (await file.read(Buffer.alloc(length), 0, length, size - length)).buffer.toString();
        } finally {
            await file.close();
        }
    };
    return path && isLocal(libvirt) ? read(path).catch(() => "") : "";
}
