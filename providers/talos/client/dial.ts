/** TCP and TLS, up to the point where it is known who answered. */
import { once } from "node:events";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { checkServerIdentity, connect as connectTls, type SecureContext, type TLSSocket } from "node:tls";
import { messageOf, PassingError } from "../../util/errors";
import { formatDuration, SECOND, within } from "../../util/time";
import { joinAddress, type Address } from "./address";

const LONGEST_DIAL = 5 * SECOND;
const LONGEST_HANDSHAKE = 10 * SECOND;
const KNOCK_EVERY = 500;

/** A machine that is off swallows the first packet, and TCP waits ever longer to repeat it. So knock anew. */
async function reach(address: Address): Promise<Socket> {
    const knocks: Socket[] = [];
    let timer: NodeJS.Timeout | undefined;
    let winner: Socket | undefined;
    const first = new Promise<Socket>((resolve, reject) => {
        const knock = () => {
            const socket = connectTcp({ ...address, noDelay: true, keepAlive: true }, () => resolve(socket));
            knocks.push(socket.on("error", reject));
        };
        knock();
        timer = setInterval(knock, KNOCK_EVERY);
    });
    try {
        return (winner = await within(LONGEST_DIAL, first, silence(LONGEST_DIAL)));
    } finally {
        clearInterval(timer);
        for (const socket of knocks) if (socket !== winner) socket.destroy();
    }
}

const silence = (limit: number) => () => new Error(`no answer in ${formatDuration(limit)}`);

/** Finishes the handshake whoever answers: the caller must judge `authorized` before it sends anything. */
export async function dial(address: Address, secureContext: SecureContext | undefined): Promise<TLSSocket> {
    let socket: TLSSocket | undefined;
    try {
        socket = connectTls({
            socket: await reach(address),
            servername: isIP(address.host) ? undefined : address.host,
            secureContext,
            ALPNProtocols: ["h2"],
            rejectUnauthorized: false,
            checkServerIdentity: (_, certificate) => checkServerIdentity(address.host, certificate),
        });
        socket.on("error", () => undefined);
        await within(LONGEST_HANDSHAKE, once(socket, "secureConnect"), silence(LONGEST_HANDSHAKE));
        return socket;
    } catch (error) {
        socket?.destroy();
        throw new PassingError(`cannot reach ${joinAddress(address)}: ${messageOf(error).split("\n")[0]}`);
    }
}
