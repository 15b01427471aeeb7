/** A socket in front of a daemon, which passes each call through a `Wire`. */
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createConnection, createServer, type Socket } from "node:net";
import path from "node:path";
import { Code } from "../../../providers/libvirt/client/rpc/errors";
import {
    encodeHeader,
    FrameSplitter,
    Program,
    Status,
    Type,
    type Frame,
} from "../../../providers/libvirt/client/rpc/frames";
import { encode, int, optional, string, struct } from "../../../providers/libvirt/client/rpc/xdr";
import { atEnd, oncePerFile, scratchFolder } from "../cleanup";
import { Wire } from "../faults/wire";
import { ROOT } from "../paths";
import { daemon, type Daemon } from "./daemon";

const RPC = path.join(ROOT, "providers/libvirt/client/rpc");

/** The name and kind of each procedure that the client knows, by program and number. */
const procedures = new Map(
    readdirSync(RPC).flatMap((file) =>
        Object.entries<{ program?: number; number?: number; kind?: string }>(require(path.join(RPC, file)))
            .filter(([, value]) => value?.number && value.kind)
            .map(
                ([name, { program = Program.remote, number, kind }]) =>
                    [`${program} ${number}`, { name: `${path.parse(file).name}.${name}`, kind }] as const,
            ),
    ),
);

const NOT_NOW = encode(struct({ code: int, domain: int, message: optional(string) }), {
    code: Code.timeout,
    domain: 0,
    message: "Timed out during operation: cannot acquire state change lock",
});

const write = (socket: Socket, frame: Frame) =>
    socket.write(Buffer.concat([encodeHeader(frame, frame.body.length), frame.body]));

function relay(client: Socket, server: Socket, wire: Wire): void {
    const waiting = new Map<number, (reply: Frame | undefined) => void>();
    const cut = () => client.destroy();
    const [fromClient, fromServer] = [new FrameSplitter(), new FrameSplitter()];

    async function forward(frame: Frame) {
        const endsStream = frame.type === Type.stream && frame.status === Status.ok;
        if (frame.program === Program.keepalive || (frame.type !== Type.call && !endsStream))
            return write(server, frame);
        const { name, kind } = procedures.get(`${frame.program} ${frame.procedure}`) ?? {
            name: String(frame.procedure),
            kind: "write",
        };
        const reply = await wire.carry<Frame | undefined>({
            name: endsStream ? `end of ${name}` : name,
            readKey: kind === "read" ? `${name} ${frame.body.toString("hex")}` : undefined,
            send: () =>
                new Promise((resolve) =>
                    server.writable ? (waiting.set(frame.serial, resolve), write(server, frame)) : resolve(undefined),
                ),
            cut,
            passingError: () => ({
                ...frame,
                type: endsStream ? Type.stream : Type.reply,
                status: Status.error,
                body: NOT_NOW,
            }),
        });
        if (reply) write(client, { ...reply, serial: frame.serial });
    }

    client.on("data", (chunk) => fromClient.push(chunk).forEach((frame) => void forward(frame)));
    server.on("data", (chunk) => {
        for (const frame of fromServer.push(chunk)) {
            const resolve = frame.program === Program.keepalive ? undefined : waiting.get(frame.serial);
            if (resolve) waiting.delete(frame.serial);
            (resolve ?? ((unasked) => write(client, unasked)))(frame);
        }
        if (client.destroyed && waiting.size === 0) server.destroy();
    });
    client.on("error", () => undefined).on("close", () => waiting.size === 0 && server.destroy());
    server.on("error", () => undefined).on("close", () => (cut(), waiting.forEach((resolve) => resolve(undefined))));
}

export async function startProxy(target: Daemon): Promise<{ wire: Wire; args: { connection: { uri: string } } }> {
    const wire = new Wire();
    const socket = path.join(scratchFolder("proxy"), "sock");
    const server = createServer((client) => relay(client, createConnection(target.socket), wire)).listen(socket);
    await once(server, "listening");
    atEnd(() => server.close());
    return { wire, args: { connection: { uri: target.uriAt(socket) } } };
}

export const proxy = oncePerFile(async () => startProxy(await daemon()));
