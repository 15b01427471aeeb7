/** `qemu+ssh://`: one login for each hop, and one channel to the daemon's socket. */
import type { Duplex } from "node:stream";
import type { ClientChannel } from "ssh2";
import { ConfirmedError, PassingError } from "../../../../util/errors";
import type { Transport } from "../../rpc/connection";
import type { SshSettings } from "../../../connection";
import type { Address } from "../address";
import { dial, overSocket } from "../tcp";
import { knownHostsCheck, NO_CHECK, pinnedKey, type HostKeyCheck } from "./host-key";
import { Login } from "./login";
import { runProxyCommand } from "./proxy-command";
import { knownSockets, relayCommand, relayFailure } from "./relay";
import { routeTo, type Hop } from "./route";
import { Session } from "./session";
import { Tunnel } from "./tunnel";

export async function openSsh(address: Address, settings: SshSettings): Promise<Transport> {
    const [first, ...later] = routeTo(address, settings);
    const target = later.at(-1) ?? first;

    async function logIn(hop: Hop, stream: Duplex): Promise<Session> {
        const session = new Session(hop);
        const { privateKey, passphrase, password } = settings;
        const keys = { privateKey, passphrase, keyFile: address.keyFile };
        // A key proves who we are without giving anything away. A password is for its own host alone.
        if (hop !== target) await session.logIn(stream, knownHostsCheck(hop), new Login(hop, keys));
        else {
            const login = new Login(hop, { ...keys, password, methods: address.loginMethods });
            await session.logIn(stream, hostKeyCheck(hop, address, settings), login);
        }
        return session;
    }

    const carrier = first.proxyCommand
        ? runProxyCommand(first.proxyCommand)
        : overSocket(await dial(first.host, first.port, "sshd", first.timeout));
    try {
        carrier.stream.on("error", () => undefined);
        let session = await logIn(first, carrier.stream);
        for (const hop of later)
            session = await logIn(hop, new Tunnel(await jump(session, hop), session, carrier.stream));
        return {
            ...carrier,
            stream: await reachDaemon(session, address, carrier.stream),
            forward: async (host, port) => new Tunnel(await jump(session, { host, port }), session, carrier.stream),
        };
    } catch (error) {
        carrier.close();
        throw error;
    }
}

function hostKeyCheck(hop: Hop, { noVerify, knownHostsVerify }: Address, { hostKey }: SshSettings): HostKeyCheck {
    if (hostKey) return pinnedKey(hop, hostKey);
    if (knownHostsVerify === "ignore") return NO_CHECK;
    return knownHostsCheck({ ...hop, acceptsNewKey: hop.acceptsNewKey || noVerify || knownHostsVerify === "auto" });
}

async function jump(from: Session, { host, port }: Pick<Hop, "host" | "port">): Promise<ClientChannel> {
    const channel = await from.forwardToPort(host, port);
    if (!(channel instanceof Error)) return channel;
    throw new PassingError(
        `the jump host ${from.hop.host} did not connect to ${host} port ${port}: ${channel.message}. ` +
            "Check the address, and that its sshd allows TCP forwarding",
    );
}

async function reachDaemon(session: Session, address: Address, carrier: Duplex): Promise<Duplex> {
    const mayForward = address.proxy === "auto" && !address.netcat;
    for (const socket of mayForward ? knownSockets(address) : []) {
        const channel = await session.forwardToSocket(socket);
        if (channel instanceof Error) continue;
        void session.stopDelays();
        return new Tunnel(channel, session, carrier);
    }

    // sshd does not say why it refused. The command either works, or does say.
    const account = `${session.hop.user}@${session.hop.host}`;
    const channel = await session.run(relayCommand(address));
    if (channel instanceof Error) {
        throw new ConfirmedError(
            `${account} may neither forward libvirt's socket nor run a command: ${channel.message}`,
        );
    }
    return new Tunnel(channel, session, carrier, (status, complaint) => relayFailure(account, status, complaint));
}
