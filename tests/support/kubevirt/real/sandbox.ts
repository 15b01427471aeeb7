/** Network, mount and pid namespaces with no route out. Upstream's servers dial out and write to fixed paths. */
import { closeSync, copyFileSync, openSync } from "node:fs";
import path from "node:path";
import { descendants, start, until, which } from "../../processes";
import { SetupError } from "../../tools/cache";
import { isRoot } from "../../tools/packages";

/** Where the shared folder is within a sandbox. Programs start there. */
export const INSIDE = "/run/lab";

export const RELAY = path.join(__dirname, "relay.js");

const NAMESPACES = ["--net", "--mount", "--pid"];
const PREPARE = `set -e
    "$1" link set lo up
    mount -t tmpfs tmpfs /run && mkdir ${INSIDE} && mount --bind "$2" ${INSIDE}
    mount -t tmpfs tmpfs /tmp
    cd ${INSIDE} && shift 2 && exec "$@"`;

export class Sandbox {
    private constructor(
        private readonly folder: string,
        private readonly firstProcess: number,
    ) {}

    /** All that runs in it ends with its first process, which is a relay: see `relay.js` for the arguments. */
    static async start(folder: string, ...relays: string[]): Promise<Sandbox> {
        if (!["unshare", "nsenter", "ip"].every(which)) throw new SetupError("Install util-linux and iproute2.");
        copyFileSync(RELAY, path.join(folder, "relay.js"));
        const { child, output } = start("unshare", [
            ...(isRoot ? [] : ["--user", "--map-root-user"]),
            ...[...NAMESPACES, "--fork", "--kill-child", "--mount-proc"],
            ...["sh", "-c", PREPARE, "sh", which("ip"), folder, process.execPath, "relay.js", ...relays],
        ]);
        await until("a sandbox", () => output().includes("relaying") || child.exitCode !== null);
        if (child.exitCode !== null) throw new SetupError(`Namespaces cannot be made here: ${output()}`);
        return new Sandbox(folder, descendants(child.pid)[0].pid);
    }

    /** A path within it, as this process reaches it. */
    reach(inside: string): string {
        return `/proc/${this.firstProcess}/root${inside}`;
    }

    /** Starts a server, which logs to a file of its name in the shared folder. */
    run(program: string, args: string[], env: Record<string, string> = {}): void {
        const log = openSync(path.join(this.folder, `${path.basename(program)}.log`), "a");
        const user = isRoot ? [] : ["--user", "--preserve-credentials"];
        start(which("nsenter"), [`--target=${this.firstProcess}`, ...user, ...NAMESPACES, "--wd", program, ...args], {
            env: { HOME: INSIDE, ...env },
            stdio: ["ignore", log, log],
        });
        closeSync(log);
    }
}
