/** One WebSocket that carries Juju's JSON-RPC. */
import type { Socket as NetSocket } from "node:net";
import WebSocket from "ws";
import { codeOf, ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { MiB } from "../../util/size";
import { formatDuration, MINUTE, SECOND } from "../../util/time";
import { isBag } from "../../util/values";
import type { Server } from "../connection";
import { errorFrom } from "./refusal";

const LARGEST_FRAME = 64 * MiB;
const LONGEST_HANDSHAKE = 8 * SECOND;
const LONGEST_CALL = 2 * MINUTE;
/** The head start that each address has on the next. */
const STAGGER = 250;

export interface Request {
    type: string;
    version: number;
    request: string;
    params: object;
}

/** A controller's own CA signs for one fixed name, whatever address is dialled. JAAS has a public certificate. */
export function tlsOptions({ caCert }: Server): { ca?: string; servername?: string } {
    return caCert ? { ca: caCert, servername: "juju-apiserver" } : {};
}

export class Socket {
    readonly opened: Promise<void>;
    /** Why it closed. */
    failure: Error | undefined;
    private readonly ws: WebSocket;
    private readonly waiting = new Map<number, (outcome: object | Error) => void>();
    private tcp: NetSocket | undefined;
    private lastId = 0;

    constructor(
        readonly address: string,
        path: string,
        readonly server: Server,
    ) {
        const limits = { handshakeTimeout: LONGEST_HANDSHAKE, maxPayload: LARGEST_FRAME, perMessageDeflate: false };
        this.ws = new WebSocket(`wss://${address}${path}`, { ...tlsOptions(server), ...limits });
        this.opened = new Promise((resolve, reject) => this.ws.once("open", resolve).once("error", reject));
        this.ws.on("upgrade", (response) => (this.tcp = response.socket));
        this.ws.on("message", (data: Buffer) => this.receive(data.toString()));
        this.ws.on("error", (error) => this.close(messageOf(error)));
        this.ws.on("close", () => this.close("the connection was closed"));
    }

    send(request: Request, limit = LONGEST_CALL): Promise<object> {
        if (this.failure) return Promise.reject(this.failure);
        return new Promise((resolve, reject) => {
            const id = ++this.lastId;
            const silence = () => this.close(`no answer to ${request.request} in ${formatDuration(limit)}`);
            const timer = setTimeout(silence, limit);
            this.waiting.set(id, (outcome) => {
                clearTimeout(timer);
                this.waiting.delete(id);
                if (outcome instanceof Error) reject(outcome);
                else resolve(outcome);
            });
            // From here on, only the timer of a call under way keeps Node alive.
            this.tcp?.unref();
            this.ws.send(JSON.stringify({ "request-id": id, ...request }));
        });
    }

    close(reason = "the connection was given up"): void {
        const failure = (this.failure ??= new PassingError(`controller ${this.address}: ${reason}`));
        this.ws.terminate();
        for (const settle of this.waiting.values()) settle(failure);
    }

    private receive(text: string): void {
        const reply = parseReply(text);
        if (reply) this.waiting.get(reply.id)?.(reply.outcome);
        else this.close("it sent something that is not a reply of the Juju API");
    }
}

/** Nothing if the text is no reply. */
export function parseReply(text: string): { id: number; outcome: object | Error } | undefined {
    let frame: unknown;
    try {
        frame = JSON.parse(text);
    } catch {
        return undefined;
    }
    if (!isBag(frame)) return undefined;
    const { "request-id": id, response, error, "error-code": code, "error-info": info } = frame;
    if (typeof id !== "number") return undefined;
    if (!error) return { id, outcome: isBag(response) ? response : {} };
    if (typeof error !== "string") return undefined;
    const details = { code: typeof code === "string" ? code : undefined, info: isBag(info) ? info : undefined };
    return { id, outcome: errorFrom({ message: error, ...details }) };
}

const isUntrusted = (error: unknown) => /CERT|UNABLE_TO_/.test(String(codeOf(error)));

/** Like Juju's own client, it also takes a certificate that the system's roots vouch for under the real name. */
export function dial(server: Server, path: string): Promise<Socket> {
    return dialAny(server, path).catch((error: Error) => {
        if (!server.caCert || !Array.isArray(error.cause) || !error.cause.some(isUntrusted)) throw error;
        return dialAny({ ...server, caCert: undefined }, path).catch(() => Promise.reject(error));
    });
}

/** A socket to whichever address answers first. Controllers list addresses that only some networks can reach. */
function dialAny(server: Server, path: string): Promise<Socket> {
    const untried = [...server.addresses];
    const tried: Socket[] = [];
    const failures: [string, unknown][] = [];
    let timer: NodeJS.Timeout | undefined;
    return new Promise((resolve, reject) => {
        const win = (socket: Socket) => {
            clearTimeout(timer);
            untried.length = 0;
            for (const other of tried) if (other !== socket) other.close();
            resolve(socket);
        };
        const tryNext = () => {
            clearTimeout(timer);
            if (failures.length === server.addresses.length) return reject(unreachable(server, failures));
            const address = untried.shift();
            if (address === undefined) return;
            const socket = new Socket(address, path, server);
            tried.push(socket);
            timer = setTimeout(tryNext, STAGGER);
            socket.opened.then(
                () => win(socket),
                (error) => {
                    failures.push([address, error]);
                    tryNext();
                },
            );
        };
        tryNext();
    });
}

const PROXIED =
    ". The Juju CLI reaches it through a Kubernetes proxy, which this package does not do. Run `kubectl port-forward " +
    "--namespace controller-NAME service/controller-service 17070`, and give that address, the CA and a login";

/** Its `cause` lists the error of each address. */
function unreachable({ isProxied }: Server, failures: [string, unknown][]): Error {
    const causes = failures.map(([address, error]) => `${address}: ${messageOf(error)}`).join("; ");
    const cause = failures.map(([, error]) => error);
    if (!cause.every(isUntrusted))
        return new PassingError(`cannot reach the controller (${causes})${isProxied ? PROXIED : ""}`, { cause });
    return new ConfirmedError(
        `the controller's certificate cannot be verified (${causes}). Set caCert to the ca-cert that ` +
            "`juju show-controller` prints",
        { cause },
    );
}
