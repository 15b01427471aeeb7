/** A guest's own sshd. */
import type { Duplex } from "node:stream";
import { ConfirmedError, PassingError } from "../../../util/errors";
import { KiB } from "../../../util/size";
import { SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import { NO_CHECK, pinnedKey, toldKeys, type HostKeyCheck } from "../../client/transport/ssh/host-key";
import { parsePublicKey } from "../../client/transport/ssh/known-hosts";
import { Login, LoginRefusedError } from "../../client/transport/ssh/login";
import { quote } from "../../client/transport/ssh/relay";
import { guestHop, type Hop } from "../../client/transport/ssh/route";
import { Session } from "../../client/transport/ssh/session";
import { addressesOf, networksOf, readNetworks, readReported } from "../../guests/addresses";
import { readDomain } from "../../guests/reading";
import { AgentRefusal, type Agent } from "./agent";
import type { GuestLogin } from "./inputs";
import { NotYetError, outcomeOf, WRAPPER, type Outcome, type Shell } from "./shell";

const HOST_KEYS = ["ed25519", "ecdsa", "rsa"].map((type) => `/etc/ssh/ssh_host_${type}_key.pub`);
const OTHER_WAYS = "Give ssh.hostKey, or set ssh.acceptAnyHostKey";

/** sshd locks out those whose logins fail in quick succession. */
const PAUSES = { unreachable: SECOND, refused: 6 * SECOND };
const MOST_OUTPUT = 128 * KiB;

export class GuestSsh implements Shell {
    private link: { session: Session; stream: Duplex } | undefined;
    private setback: { error: NotYetError; until: number } | undefined;

    constructor(
        private readonly libvirt: Libvirt,
        private readonly domain: string,
        private readonly login: GuestLogin,
        private readonly agent: Agent,
    ) {}

    async run(script: string): Promise<Outcome> {
        if (this.setback && performance.now() < this.setback.until) throw this.setback.error;
        try {
            return await execute(this.link?.session ?? (await this.logIn()), script);
        } catch (cause) {
            this.close();
            // cloud-init may not have made the user yet.
            const isRefused = cause instanceof LoginRefusedError;
            if (!(isRefused || cause instanceof PassingError || cause instanceof NotYetError)) throw cause;
            const error = new NotYetError(cause.message);
            this.setback = { error, until: performance.now() + (isRefused ? PAUSES.refused : PAUSES.unreachable) };
            throw error;
        }
    }

    close(): void {
        this.link?.session.close();
        this.link?.stream.destroy();
        this.link = undefined;
    }

    private async logIn(): Promise<Session> {
        const { user, port, privateKey, passphrase, password } = this.login;
        const host = this.login.host ?? (await this.address());
        const hop = guestHop({ host, port, user }, !!(privateKey ?? password));
        const check = await this.hostKeyCheck(hop);
        const stream = (await this.libvirt.reach(host, port)).on("error", () => undefined);
        const session = new Session(hop);
        this.link = { session, stream };
        await session.logIn(stream, check, new Login(hop, { privateKey, passphrase, password }));
        return session;
    }

    private async address(): Promise<string> {
        const { libvirt } = this;
        // Its document says whether the agent has come up since.
        const guest = await readDomain(libvirt, this.domain);
        if (!guest) throw new NotYetError("it is gone");
        const networks = await readNetworks(libvirt, networksOf(guest.live));
        const found = addressesOf(guest.live, networks, await readReported(libvirt, guest, "any"), "any");
        const [address] = [...found.values()].flat();
        if (!address) throw new NotYetError("it has no address yet");
        return address;
    }

    private async hostKeyCheck(hop: Hop): Promise<HostKeyCheck> {
        const { hostKey, acceptAnyHostKey } = this.login;
        if (hostKey) return pinnedKey(hop, hostKey);
        if (acceptAnyHostKey) return NO_CHECK;
        const keys: Buffer[] = [];
        for (const file of HOST_KEYS) {
            const key = parsePublicKey(...(await this.agent.read(file).catch(explainUnread)).trim().split(/\s+/, 2));
            if (key) keys.push(key);
        }
        if (keys.length === 0) throw new NotYetError("it has made no SSH host key yet");
        return toldKeys(keys);
    }
}

function explainUnread(error: unknown): never {
    if (!(error instanceof AgentRefusal || error instanceof NotYetError)) throw error;
    const Kind = error instanceof AgentRefusal ? ConfirmedError : NotYetError;
    throw new Kind(`its SSH host key cannot be read: ${error.message}. ${OTHER_WAYS}`);
}

async function execute(session: Session, script: string): Promise<Outcome> {
    const channel = await session.run(`/bin/sh -c ${quote(WRAPPER)} ${quote(script)}`);
    if (channel instanceof Error) throw new NotYetError(`its sshd runs no command: ${channel.message}`);
    let [output, complaint] = ["", ""];
    channel.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-MOST_OUTPUT)));
    channel.stderr.on("data", (bytes: Buffer) => (complaint = (complaint + bytes.toString()).slice(-200)));
    const closed = new Promise<number | undefined>((resolve) => channel.end().on("close", resolve));
    // The wrapper itself always ends with 0. An expired password or a forced command never reaches it.
    if (await Promise.race([closed, session.ended]))
        throw new NotYetError(`its sshd runs no command: ${JSON.stringify((complaint || output.slice(-200)).trim())}`);
    return outcomeOf(output);
}
