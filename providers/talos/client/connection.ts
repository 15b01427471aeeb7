/**
 * gRPC calls on one TLS connection. A gRPC library's channel reconnects unseen and reports every TLS failure alike,
 * but secrets may go only down the very connection on which the node proved to be in maintenance.
 */
import { connect, type ClientHttp2Session, type IncomingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";
import type { TLSSocket } from "node:tls";
import { promisify } from "node:util";
import { codeOf, ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { formatSize, MiB } from "../../util/size";
import { formatDuration, SECOND, within } from "../../util/time";
import { decode, encode, type Method, type Replies } from "./messages";
import { statusError } from "./status";

const FRAME_HEADER = 5;
const LARGEST_REPLY = 32 * MiB;
const DEFAULT_LIMIT = 15 * SECOND;
const LONGEST_PING = 300;

export interface CallOptions {
    /** The node to which the dialled one forwards the call. */
    via?: string;
    isWrite?: boolean;
    /** Milliseconds. */
    limit?: number;
}

export function frame(message: Uint8Array): Buffer {
    const header = Buffer.alloc(FRAME_HEADER);
    header.writeUInt32BE(message.length, 1);
    return Buffer.concat([header, message]);
}

export function unframe(body: Buffer): Buffer[] {
    const messages: Buffer[] = [];
    for (let at = 0; at < body.length;) {
        const start = at + FRAME_HEADER;
        const end = start <= body.length && body[at] === 0 ? start + body.readUInt32BE(at + 1) : Infinity;
        if (end > body.length) throw new PassingError("the reply is cut short or compressed");
        messages.push(body.subarray(start, end));
        at = end;
    }
    return messages;
}

export class Connection {
    /** The code of the error that ended the connection, such as a TLS alert. */
    failure: unknown;
    private readonly session: ClientHttp2Session;

    constructor(
        readonly socket: TLSSocket,
        readonly address: string,
    ) {
        const remember = (error: unknown) => (this.failure ??= codeOf(error));
        socket.on("error", remember);
        this.session = connect(`https://${address}`, { createConnection: () => socket }).on("error", remember);
    }

    close(): void {
        this.session.destroy();
        this.socket.destroy();
    }

    answers(): Promise<boolean> {
        if (this.isClosed) return Promise.resolve(false);
        const ping = promisify(this.session.ping.bind(this.session));
        return within(LONGEST_PING, ping(), () => new Error("no answer")).then(
            () => !this.isClosed,
            () => false,
        );
    }

    private get isClosed(): boolean {
        return this.session.closed || this.session.destroyed;
    }

    /** Every message of the reply. */
    async call<Reply extends keyof Replies>(
        method: Method<Reply>,
        request: object,
        options: CallOptions = {},
    ): Promise<Replies[Reply][]> {
        const { body, status } = await this.exchange(method.path, frame(encode(method.request, request)), options);
        const code = Number(status["grpc-status"]);
        if (code !== 0) throw statusError(code, unescape(String(status["grpc-message"] ?? "")), !options.isWrite);
        const messages = unframe(body);
        try {
            return messages.map((message) => decode(method.reply, message));
        } catch (error) {
            throw new ConfirmedError(`${this.address} does not answer like Talos: ${messageOf(error)}`);
        }
    }

    private exchange(path: string, request: Buffer, { via, limit = DEFAULT_LIMIT }: CallOptions) {
        return new Promise<{ body: Buffer; status: IncomingHttpHeaders }>((resolve, reject) => {
            const lost = () => reject(new PassingError(`${this.address} dropped the connection`));
            if (this.isClosed) return lost();
            const stream = this.session.request({
                ":method": "POST",
                ":path": path,
                "content-type": "application/grpc",
                te: "trailers",
                ...(via && { node: via }),
            });
            const abandon = (error: Error) => (reject(error), stream.destroy());
            const silence = () => new PassingError(`${this.address} gave no answer in ${formatDuration(limit)}`);
            const timer = setTimeout(() => abandon(silence()), limit);
            const chunks: Buffer[] = [];
            let size = 0;
            let status: IncomingHttpHeaders = {};
            // A refusal has its status in the headers, and no trailers.
            stream.on("response", (headers) => (status = headers));
            stream.on("trailers", (trailers: IncomingHttpHeaders) => (status = trailers));
            stream.on("data", (chunk: Buffer) => {
                size += chunk.length;
                if (size <= LARGEST_REPLY) chunks.push(chunk);
                else abandon(new ConfirmedError(`the reply is over ${formatSize(LARGEST_REPLY)}`));
            });
            stream.on("error", () => undefined);
            stream.on("close", () => {
                clearTimeout(timer);
                if (status["grpc-status"] === undefined) lost();
                else resolve({ body: Buffer.concat(chunks), status });
            });
            stream.end(request);
        });
    }
}
