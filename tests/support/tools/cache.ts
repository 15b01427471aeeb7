import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CACHE } from "../paths";

/** A set-up that needs the user's hand. Commands print its message alone. */
export class SetupError extends Error {}

/** A folder in the tool cache, filled on first use. Put versions in the name. Safe from several processes. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
    const folder = path.join(CACHE, name);
    const ready = `${folder}.ready`;
    const lock = `${folder}.lock`;
    mkdirSync(CACHE, { recursive: true });
    while (!existsSync(ready)) {
        if (!takeLock(lock)) {
            await sleep(500);
            continue;
        }
        try {
            if (existsSync(ready)) break;
            console.log(`Setting up ${name} (once) …`);
            rmSync(folder, { recursive: true, force: true });
            mkdirSync(folder);
            await fill(folder);
            writeFileSync(ready, "");
        } finally {
            rmSync(lock, { force: true });
        }
    }
    return folder;
}

function takeLock(lock: string): boolean {
    try {
        writeFileSync(lock, String(process.pid), { flag: "wx" });
        return true;
    } catch (error) {
        if (error.code !== "EEXIST") throw error;
    }
    try {
        const holder = Number(readFileSync(lock, "utf8"));
        if (holder) process.kill(holder, 0);
    } catch (error) {
        if (error.code === "ESRCH") rmSync(lock, { force: true });
    }
    return false;
}
