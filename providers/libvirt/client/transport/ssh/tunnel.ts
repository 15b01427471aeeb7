import { Duplex } from "node:stream";
import type { ClientChannel } from "ssh2";
import type { Session } from "./session";

/** An SSH channel as a stream that ends like a socket: once, with the reason. */
export class Tunnel extends Duplex {
    /** `explain` is for a command that ends before it has sent anything. */
    constructor(
        private readonly channel: ClientChannel,
        session: Session,
        private readonly carrier: Duplex,
        explain?: (status: number | undefined, complaint: string) => Error,
    ) {
        super();
        let hasSent = false;
        let complaint = "";
        channel.on("data", (chunk: Buffer) => {
            hasSent = true;
            if (!this.push(chunk)) channel.pause();
        });
        channel.stderr.on("data", (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-500)));
        // A command's status comes after the end of its output. A forwarded socket has none to wait for.
        channel.on("end", () => (hasSent || !explain) && this.destroy());
        channel.on("close", (status?: number) => this.destroy(hasSent ? undefined : explain?.(status, complaint)));
        channel.on("error", (error: Error) => this.destroy(error));
        session.ended.catch((reason: Error) => this.destroy(reason));
        // It may fail before its user listens, who then finds it closed.
        this.on("error", () => undefined);
    }

    override _read(): void {
        this.channel.resume();
    }

    override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
        // It is about to close, with a better reason than this write would fail with.
        if (this.channel.writableEnded) return done();
        // ssh2 writes each packet in three pieces. Corked, all that this turn sends takes one system call.
        this.carrier.cork();
        process.nextTick(() => this.carrier.uncork());
        this.channel.write(chunk, done);
    }
}
