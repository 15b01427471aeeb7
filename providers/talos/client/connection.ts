/**
 * gRPC calls on one TLS connection. A gRPC library's channel reconnects unseen and reports every TLS failure alike,
 * but secrets may go only down the very connection on which the node proved to be in maintenance.
 */
import { connect, constants, type ClientHttp2Session, type IncomingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";
import type { TLSSocket } from "node:tls";
import { promisify } from "node:util";
import { codeOf, ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { formatDuration, SECOND, within } from "../../util/time";
import { frame, Frames, LARGEST_REPLY, tooLarge, unreadable } from "./frames";
import { decode, encode, type Method, type Replies } from "./messages";
import { statusError } from "./status";

const DEFAULT_LIMIT = 15 * SECOND;
const LONGEST_PING = 300;

export interface CallOptions {
    /** The node to which the dialled one forwards the call. */
    via?: string;
    isWrite?: boolean;
    /** Milliseconds. */
    limit?: number;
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
        const messages: Replies[Reply][] = [];
        await this.stream(method, request, (message) => void messages.push(message), {
            ...options,
            most: LARGEST_REPLY,
        });
        return messages;
    }

    /** Hands over each message of the reply as it comes, until the reply ends or `take` has had enough. */
    stream<Reply extends keyof Replies>(
        method: Method<Reply>,
        request: object,
        take: (message: Replies[Reply]) => "enough" | undefined,
        { via, isWrite, limit = DEFAULT_LIMIT, most = Infinity }: CallOptions & { most?: number } = {},
    ): Promise<void> {
        return new Promise((resolve, reject) => {
            const lost = () => reject(new PassingError(`${this.address} dropped the connection`));
            if (this.isClosed) return lost();
            const stream = this.session.request({
                ":method": "POST",
                ":path": method.path,
                "content-type": "application/grpc",
                te: "trailers",
                ...(via && { node: via }),
            });
            const abandon = (error: Error) => (reject(error), stream.destroy());
            const silence = () => new PassingError(`${this.address} gave no answer in ${formatDuration(limit)}`);
            const timer = setTimeout(() => abandon(silence()), limit);
            const frames = new Frames();
            let size = 0;
            let status: IncomingHttpHeaders = {};
            // A refusal has its status in the headers, and no trailers.
            stream.on("response", (headers) => (status = headers));
            stream.on("trailers", (trailers: IncomingHttpHeaders) => (status = trailers));
            stream.on("data", (chunk: Buffer) => {
                try {
                    if ((size += chunk.length) > most) throw tooLarge();
                    if (!frames.add(chunk).some((message) => take(this.decode(method, message)))) return;
                    resolve();
                    stream.close(constants.NGHTTP2_CANCEL);
                } catch (error) {
                    abandon(error as Error);
                }
            });
            stream.on("error", () => undefined);
            stream.on("close", () => {
                clearTimeout(timer);
                if (status["grpc-status"] === undefined) return lost();
                const code = Number(status["grpc-status"]);
                if (code !== 0) reject(statusError(code, unescape(String(status["grpc-message"] ?? "")), !isWrite));
                else if (frames.isPartial) reject(unreadable());
                else resolve();
            });
            stream.end(frame(encode(method.request, request)));
        });
    }

    private decode<Reply extends keyof Replies>(method: Method<Reply>, message: Buffer): Replies[Reply] {
        try {
            return decode(method.reply, message);
        } catch (error) {
            throw new ConfirmedError(`${this.address} does not answer like Talos: ${messageOf(error)}`);
        }
    }
}
