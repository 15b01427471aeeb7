import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { codeOf, messageOf, PassingError } from "../../../util/errors";
import { formatDuration, SECOND, within } from "../../../util/time";
import type { Transport } from "../rpc/connection";
import type { Address } from "./address";

const PORT = 16509;
export const CONNECT_LIMIT = 20 * SECOND;

export async function openTcp({ host, port = PORT }: Address): Promise<Transport> {
    return overSocket(await dial(host, port, "libvirtd-tcp.socket or virtproxyd-tcp.socket"));
}

export function overSocket(socket: Socket): Transport {
    return { stream: socket, hold: (busy) => (busy ? socket.ref() : socket.unref()), close: () => socket.destroy() };
}

/** `service` is what should be listening there. */
export async function dial(host: string, port: number, service: string, limit = CONNECT_LIMIT): Promise<Socket> {
    // Keep-alives hold the connection open through NAT while a long update has nothing to ask.
    const socket = createConnection({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30 * SECOND });
    try {
        await within(limit, once(socket, "connect"), () => new Error(`no answer in ${formatDuration(limit)}`));
        return socket;
    } catch (error) {
        socket.destroy();
        const remedy =
            codeOf(error) === "ECONNREFUSED"
                ? `Start ${service} there, or correct the port`
                : "Check the host's name, and that it is up";
        throw new PassingError(`cannot connect to ${host} port ${port}: ${messageOf(error)}. ${remedy}`);
    }
}
