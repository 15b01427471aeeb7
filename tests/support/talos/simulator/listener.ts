/** A node's port: real TLS and gRPC, whose certificate changes and whose connections drop. */
import { Server, ServerCredentials, status } from "@grpc/grpc-js";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import {
    ed25519Key,
    fromBase64,
    issue,
    standardKeyPem,
    type CertificateRequest,
    type KeyPair,
} from "../../../../providers/talos/pki/certificates";
import { element } from "../../../../providers/talos/pki/der";
import type { Wire } from "../../faults/wire";
import { Refusal, SERVICE } from "./protocol";

export const PORT = 50000;
const HOUR = 3_600_000;

export const newKey = () => ed25519Key(randomBytes(32));

export function certify(issuer: KeyPair | undefined, fields: Partial<CertificateRequest> = {}, host?: string): KeyPair {
    return issue({
        key: fields.key ?? newKey(),
        issuer,
        commonName: host,
        notBefore: Date.now() - HOUR,
        notAfter: Date.now() + 365 * 24 * HOUR,
        purposes: ["server"],
        alternativeNames: host && [element(0x87, Buffer.from(host.split(".").map(Number)))],
        ...fields,
    });
}

/** Gives the messages of the reply, or throws a `Refusal`. */
export type Answer = (method: string, request, forwardTo: string | undefined) => object[];

export class Listener {
    certificate: KeyPair;
    private readonly grpc = new Server();
    private readonly sockets = new Set<Socket>();
    private injector: ReturnType<Server["createConnectionInjector"]> | undefined;
    private readonly tcp = createServer((socket) => {
        socket.on("error", () => undefined).setNoDelay();
        if (!this.injector) return void socket.resetAndDestroy();
        this.sockets.add(socket.on("close", () => this.sockets.delete(socket)));
        this.injector.injectConnection(socket);
    });

    constructor(wire: Wire, host: () => string, answer: Answer) {
        const handle = (name: string) => async (call, callback) => {
            const forwardTo = call.metadata.get("node")[0] ?? call.metadata.get("nodes")[0];
            const isWrite = SERVICE[name].writes && !call.request.dryRun;
            const reply = await wire.carry<object[] | Refusal>({
                name: `${name} ${call.request.type ?? ""}`.trim(),
                readKey: isWrite ? undefined : JSON.stringify([host(), forwardTo, name, call.request]),
                send: async () => {
                    try {
                        return answer(name, call.request, forwardTo);
                    } catch (error) {
                        return error instanceof Refusal ? error : new Refusal(status.INTERNAL, error.stack);
                    }
                },
                cut: () => this.dropConnections(),
                passingError: () => new Refusal(status.UNAVAILABLE, "connection error: transport is closing"),
            });
            if (reply instanceof Refusal) {
                const { after, ...error } = reply;
                for (const message of after) call.write(message);
                return callback ? callback(error) : call.emit("error", error);
            }
            if (!reply || callback) return reply && callback(null, reply[0]);
            for (const message of reply) call.write(message);
            call.end();
        };
        const handlers = Object.fromEntries(Object.keys(SERVICE).map((name) => [name, handle(name)]));
        this.grpc.addService(SERVICE as never, handlers);
    }

    async listen(host: string): Promise<void> {
        this.tcp.close();
        await once(this.tcp.listen(PORT, host), "listening");
    }

    /** With `clientAuthority`, only clients that it has signed get in. */
    serve(certificate: KeyPair, clientAuthority?: KeyPair): void {
        this.silence();
        this.certificate = certificate;
        const pair = {
            cert_chain: Buffer.from(fromBase64(certificate.crt)),
            private_key: Buffer.from(standardKeyPem(certificate.key)),
        };
        // Given no authority, the library loads all public ones.
        const ca = Buffer.from(fromBase64((clientAuthority ?? certificate).crt));
        this.injector = this.grpc.createConnectionInjector(ServerCredentials.createSsl(ca, [pair], !!clientAuthority));
    }

    silence(): void {
        this.dropConnections();
        this.injector?.destroy();
        this.injector = undefined;
    }

    close(): void {
        this.silence();
        this.tcp.close();
        this.grpc.forceShutdown();
    }

    private dropConnections(): void {
        for (const socket of this.sockets) socket.destroy();
    }
}
