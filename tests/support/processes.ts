import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, readFileSync, readdirSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atEnd } from "./cleanup";

export interface Result {
    code: number | null;
    stdout: string;
    /** Both streams, as they came. */
    output: string;
}

export interface Running {
    child: ChildProcess;
    output(): string;
    finished: Promise<Result>;
    stop(signal?: NodeJS.Signals): Promise<void>;
}

export type Options = SpawnOptions & { input?: string | Buffer };

/** Starts a process that is killed, if it still runs, when the test file ends. */
export function start(command: string, args: string[], { input, ...options }: Options = {}): Running {
    const child = spawn(command, args, options);
    const seen = { stdout: "", output: "" };
    child.stdout?.setEncoding("utf8").on("data", (text) => ((seen.stdout += text), (seen.output += text)));
    child.stderr?.setEncoding("utf8").on("data", (text) => (seen.output += text));
    child.stdin?.on("error", () => undefined).end(input);
    const finished = once(child, "close").then(([code]) => ({ code, ...seen }));
    const stop = async (signal: NodeJS.Signals = "SIGKILL") => {
        if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
        child.kill(signal);
        await once(child, "exit");
    };
    atEnd(stop);
    return { child, output: () => seen.output, finished, stop };
}

export function tryRun(command: string, args: string[], options?: Options): Promise<Result> {
    return start(command, args, options).finished;
}

/** The standard output of a command that must succeed. */
export async function run(command: string, args: string[], options?: Options): Promise<string> {
    const { code, stdout, output } = await tryRun(command, args, options);
    if (code !== 0) throw new Error(`${path.basename(command)} ${args.join(" ")} ended with ${code}\n${output}`);
    return stdout;
}

export function which(program: string): string | undefined {
    const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin", "/sbin"];
    return folders.map((folder) => path.join(folder, program)).find(isExecutable);
}

function isExecutable(file: string): boolean {
    try {
        accessSync(file, constants.X_OK);
        return true;
    } catch {
        return false;
    }
}

/** The ids of all processes below one that we started, with their command lines. */
export function descendants(pid: number): { pid: number; command: string }[] {
    try {
        const children = readdirSync(`/proc/${pid}/task`).flatMap((task) =>
            readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean).map(Number),
        );
        const commandOf = (child: number) => readFileSync(`/proc/${child}/cmdline`, "utf8").replaceAll("\0", " ");
        return children.flatMap((child) => [{ pid: child, command: commandOf(child) }, ...descendants(child)]);
    } catch {
        return [];
    }
}

/** Polls until the probe gives something truthy. A probe that throws is tried again. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeout = 60_000): Promise<NonNullable<T>> {
    let cause: unknown;
    for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(20)) {
        try {
            const found = await probe();
            if (found) return found;
        } catch (error) {
            cause = error;
        }
    }
    throw new Error(`gave up waiting for ${what}`, { cause });
}

/** A loopback port on which nothing listens. */
export async function freePort(): Promise<number> {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    await new Promise((resolve) => server.close(resolve));
    return port;
}
