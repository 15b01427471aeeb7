import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { Transport } from "../../rpc/connection";

/** The standard input and output of a `ProxyCommand`. */
export function runProxyCommand(command: string): Transport {
    const child = spawn(process.platform === "win32" ? command : `exec ${command}`, { shell: true });
    const { stdin, stdout, stderr } = child;
    const stream = new Duplex({
        read: () => stdout.resume(),
        write: (chunk, _, done) => stdin.write(chunk, () => done()),
    });
    let complaint = "";
    stdout.on("data", (chunk) => stream.push(chunk) || stdout.pause());
    stderr.on("data", (chunk) => (complaint = `${complaint}${chunk}`.slice(-500)));
    // A broken pipe means that the command has ended, which says more.
    stdin.on("error", () => undefined);
    child.on("error", (error) => stream.destroy(error));
    child.on("close", (code) => stream.destroy(new Error(`ProxyCommand ended with ${code}: ${complaint.trim()}`)));
    const handles = [child, ...([stdin, stdout, stderr] as Socket[])];
    return {
        stream,
        hold: (busy) => handles.forEach((handle) => (busy ? handle.ref() : handle.unref())),
        close() {
            for (const part of [stream, stdin, stdout, stderr]) part.destroy();
            child.kill();
        },
    };
}
