import { Semaphore } from "async-mutex";
import type { Duplex } from "node:stream";
import { ConfirmedError, messageOf, PassingError } from "../../../util/errors";
import { KiB } from "../../../util/size";
import { formatDuration, SECOND } from "../../../util/time";
import { ConnectionLostError, decodeError } from "./errors";
import { encodeHeader, FrameSplitter, Program, Status, Type, type Frame, type Header } from "./frames";
import type { Procedure } from "./procedure";
import { decode, encode, hyper, struct, uint } from "./xdr";

/** A way to a daemon's socket. */
export interface Transport {
    stream: Duplex;
    /** Whether the transport keeps Node alive. It must not while nothing is asked. */
    hold(busy: boolean): void;
    close(): void;
    /** Connects to a port from the daemon's host, where the transport can. */
    forward?(host: string, port: number): Promise<Duplex>;
}

/** The sending end of a stream. Each promise resolves once the data has left, so its buffer may be used again. */
export interface Sink {
    data(bytes: Buffer): Promise<void>;
    hole(length: number): Promise<void>;
}

const Keepalive = { ping: 1, pong: 2 } as const;
/** The daemon reads nothing, not even a ping, from a client that has five calls open. */
const MOST_OPEN_CALLS = 4;
const MOST_SLOW_CALLS = 2;
const MISSED_PINGS = 6;
/** Two frames fit a socket's buffer. The daemon takes a quarter less time for these than for the 256 KiB of `virsh`. */
const LARGEST_CHUNK = 96 * KiB;
const EMPTY = Buffer.alloc(0);

const hole = struct({ length: hyper, flags: uint });

/** One socket to a daemon, with many calls and streams on it at once. Once closed it stays closed. */
export class Connection {
    /** Why it closed. */
    failure: Error | undefined;
    private serial = 0;
    private readonly listeners = new Map<number, (answer: Frame | Error) => void>();
    private readonly slots = new Semaphore(MOST_OPEN_CALLS);
    /** Neither slow writes nor silent guests may take all slots. */
    private readonly lanes = { slow: new Semaphore(MOST_SLOW_CALLS), guest: new Semaphore(MOST_SLOW_CALLS) };
    private readonly unsent = new Set<(error: Error) => void>();
    private readonly heartbeat: NodeJS.Timeout;
    private quietBeats = 0;

    constructor(
        readonly transport: Transport,
        private readonly pingEvery = 5 * SECOND,
    ) {
        const splitter = new FrameSplitter();
        const lost = (cause: string) =>
            this.close(new ConnectionLostError(`the connection to libvirt was lost: ${cause}`));
        transport.stream.on("data", (chunk: Buffer) => {
            this.quietBeats = 0;
            try {
                splitter.push(chunk).forEach((frame) => this.receive(frame));
            } catch (error) {
                this.close(error as Error);
            }
        });
        transport.stream.on("error", (error) =>
            error instanceof ConfirmedError ? this.close(error) : lost(messageOf(error)),
        );
        transport.stream.on("end", () => lost("the server closed it"));
        transport.stream.on("close", () => lost("the server closed it"));
        this.heartbeat = setInterval(() => this.beat(), pingEvery).unref();
        transport.hold(false);
    }

    async call<Args, Result>(procedure: Procedure<Args, Result>, args: Args): Promise<Result> {
        const ask = () => this.ask(this.headerFor(procedure), encode(procedure.args, args));
        const { kind } = procedure;
        const body = await (kind === "slow" || kind === "guest" ? this.lanes[kind].runExclusive(ask) : ask());
        return decode(procedure.result, body);
    }

    /** Makes a call that opens a stream, has `fill` write to it, and returns once the daemon has taken all of it. */
    async upload<Args>(
        procedure: Procedure<Args, void>,
        args: Args,
        fill: (sink: Sink) => Promise<void>,
    ): Promise<void> {
        const call = this.headerFor(procedure);
        await this.ask(call, encode(procedure.args, args));

        // The daemon reports a failed write whenever it meets one.
        let failure: Error | undefined;
        const ended = this.answer(call.serial);
        ended.catch((error: Error) => (failure = error));
        const send = (type: number, status: number, body: Buffer) =>
            failure ? Promise.reject(failure) : this.send({ ...call, type, status }, body);
        try {
            await fill({
                async data(bytes) {
                    const sends = [];
                    for (let at = 0; at < bytes.length; at += LARGEST_CHUNK) {
                        sends.push(send(Type.stream, Status.more, bytes.subarray(at, at + LARGEST_CHUNK)));
                    }
                    await Promise.all(sends);
                },
                hole: (length) => send(Type.hole, Status.more, encode(hole, { length, flags: 0 })),
            });
        } catch (error) {
            // An aborted stream is answered too; only then has the daemon let go of the file.
            await send(Type.stream, Status.error, EMPTY)
                .then(() => ended)
                .catch(() => undefined);
            throw error;
        }
        await send(Type.stream, Status.ok, EMPTY);
        await ended;
    }

    /** Makes a call that opens a stream, and gives all that the daemon sends on it. For small volumes only. */
    async download<Args>(procedure: Procedure<Args, void>, args: Args): Promise<Buffer> {
        const call = this.headerFor(procedure);
        const chunks: Buffer[] = [];
        await this.slots.runExclusive(async () => {
            let [replied, drained] = [false, false];
            const received = this.answer(call.serial, ({ type, body }) => {
                if (type === Type.reply) replied = true;
                else if (body.length > 0) chunks.push(body);
                else drained = true;
                return replied && drained;
            });
            await Promise.all([received, this.send(call, encode(procedure.args, args))]);
        });
        await this.ask({ ...call, type: Type.stream }, EMPTY);
        return Buffer.concat(chunks);
    }

    /** Makes a call that opens a stream with no end of its own, and gives the way to end it. */
    async follow<Args>(
        procedure: Procedure<Args, void>,
        args: Args,
        take: (bytes: Buffer) => void,
    ): Promise<() => void> {
        const call = this.headerFor(procedure);
        const stop = () =>
            void this.send({ ...call, type: Type.stream, status: Status.error }, EMPTY).catch(() => undefined);
        const open = (opened: (value?: unknown) => void, failed: (error: unknown) => void) => {
            const isLast = ({ type, status, body }: Frame) => {
                if (type === Type.reply) opened();
                else if (body.length > 0) take(body);
                return type === Type.stream && status === Status.ok;
            };
            this.answer(call.serial, isLast).catch(failed);
            this.send(call, encode(procedure.args, args)).catch(failed);
        };
        await this.slots.runExclusive(() => new Promise(open));
        return () => this.listeners.has(call.serial) && stop();
    }

    close(reason: Error = new PassingError("the connection to libvirt was closed")): void {
        if (this.failure) return;
        this.failure = reason;
        clearInterval(this.heartbeat);
        for (const fail of [...this.listeners.values(), ...this.unsent]) fail(reason);
        this.transport.close();
    }

    private headerFor(procedure: { program?: number; number: number }): Header {
        return {
            program: procedure.program ?? Program.remote,
            procedure: procedure.number,
            type: Type.call,
            serial: ++this.serial,
            status: Status.ok,
        };
    }

    private ask(header: Header, body: Buffer): Promise<Buffer> {
        return this.slots.runExclusive(
            async () => (await Promise.all([this.answer(header.serial), this.send(header, body)]))[0],
        );
    }

    private answer(serial: number, isLast = (_frame: Frame) => true): Promise<Buffer> {
        if (this.failure) return Promise.reject(this.failure);
        if (this.listeners.size === 0) this.transport.hold(true);
        return new Promise((resolve, reject) => {
            this.listeners.set(serial, (answer) => {
                if (answer instanceof Error) reject(answer);
                else if (answer.status === Status.error) reject(decodeError(answer.body));
                else if (isLast(answer)) resolve(answer.body);
                else return;
                this.listeners.delete(serial);
                if (this.listeners.size === 0) this.transport.hold(false);
            });
        });
    }

    private send(header: Header, body: Buffer): Promise<void> {
        if (this.failure) return Promise.reject(this.failure);
        const { stream } = this.transport;
        return new Promise((resolve, reject) => {
            this.unsent.add(reject);
            const left = (error?: Error | null) => {
                // On an error the stream closes, and that rejects.
                if (error) return;
                // A daemon that takes our data is alive, though a ping queued behind the data would not show it.
                if (header.type === Type.stream) this.quietBeats = 0;
                this.unsent.delete(reject);
                resolve();
            };
            const head = encodeHeader(header, body.length);
            if (body.length < 4096) return void stream.write(Buffer.concat([head, body]), left);
            stream.cork();
            stream.write(head);
            stream.write(body, left);
            stream.uncork();
        });
    }

    private receive(frame: Frame): void {
        if (frame.program === Program.keepalive) {
            if (frame.procedure === Keepalive.ping) this.keepalive(Keepalive.pong);
        } else if (frame.type !== Type.message) {
            this.listeners.get(frame.serial)?.(frame);
        }
    }

    private keepalive(procedure: number): void {
        const header = { program: Program.keepalive, procedure, type: Type.message, serial: 0, status: Status.ok };
        this.send(header, EMPTY).catch(() => undefined);
    }

    private beat(): void {
        if (this.listeners.size === 0) this.quietBeats = 0;
        else if (++this.quietBeats <= MISSED_PINGS) this.keepalive(Keepalive.ping);
        else
            this.close(
                new PassingError(`libvirt has not answered for ${formatDuration(MISSED_PINGS * this.pingEvery)}`),
            );
    }
}
