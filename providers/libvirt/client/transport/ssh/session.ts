/** One SSH login, over any stream. */
import type { Duplex } from "node:stream";
import { Client, type AuthHandlerMiddleware, type ClientChannel } from "ssh2";
import { ConfirmedError, messageOf, PassingError } from "../../../../util/errors";
import { formatDuration, within } from "../../../../util/time";
import type { HostKeyCheck } from "./host-key";
import type { Login } from "./login";
import type { Hop } from "./route";

export class Session {
    /** Rejects when the session ends, with the reason. */
    readonly ended: Promise<never>;
    private readonly client = new Client();
    private end: (reason: unknown) => void = () => undefined;
    private readonly server: string;

    constructor(readonly hop: Hop) {
        this.server = `${hop.host} port ${hop.port}`;
        this.ended = new Promise((_, reject) => (this.end = reject));
        this.ended.catch(() => undefined);
    }

    logIn(sock: Duplex, hostKey: HostKeyCheck, login: Login): Promise<void> {
        const { client, hop } = this;
        /** Our own error says more than the one that ssh2 gives after it. */
        const orEnd = <T>(step: () => T): T | false => {
            try {
                return step();
            } catch (error) {
                this.end(error);
                return false;
            }
        };
        client.on("error", (error) => {
            if (error.level === "agent") login.note(`the agent at ${hop.agent}, which failed: ${error.message}`);
            else this.end(this.explain(error, login));
        });
        client.on("close", () => this.end(new PassingError(`${this.server} closed the SSH connection`)));
        client.on("change password", () => this.end(login.refusal("The password has expired: change it on the host")));
        const ready = new Promise<void>((resolve) => client.once("ready", resolve));
        const authHandler: AuthHandlerMiddleware = (offered) => orEnd(() => login.next(offered) ?? false);
        client.connect({
            sock,
            username: hop.user,
            algorithms: { serverHostKey: hostKey.algorithms },
            hostVerifier: (key: Buffer) => orEnd(() => (hostKey.verify(key), true)),
            authHandler,
            readyTimeout: 0,
            keepaliveInterval: hop.keepalive,
            // Other servers than OpenSSH forward sockets too.
            strictVendor: false,
        });
        return this.bounded(ready, "finish the SSH login");
    }

    close(): void {
        this.client.end();
    }

    /** Each of these gives the server's refusal, if it refuses. */
    forwardToPort(host: string, port: number): Promise<ClientChannel | Error> {
        return this.channel((done) => this.client.forwardOut("127.0.0.1", 0, host, port, done));
    }

    forwardToSocket(path: string): Promise<ClientChannel | Error> {
        return this.channel((done) => this.client.openssh_forwardOutStreamLocal(path, done));
    }

    run(command: string): Promise<ClientChannel | Error> {
        return this.channel((done) => this.client.exec(command, done));
    }

    /** sshd sets TCP_NODELAY only once it runs a command. Until then, replies to parallel calls wait 40 ms. */
    async stopDelays(): Promise<void> {
        const channel = await this.run("true").catch(() => undefined);
        if (channel && !(channel instanceof Error)) channel.end().resume();
    }

    private channel(open: (done: (error: Error | undefined, channel: ClientChannel) => void) => void) {
        const opened = new Promise<ClientChannel | Error>((resolve, reject) => {
            try {
                open((error, channel) => resolve(error ?? channel));
            } catch (error) {
                reject(new PassingError(`the SSH connection to ${this.server} was lost: ${messageOf(error)}`));
            }
        });
        return this.bounded(opened, "open an SSH channel");
    }

    private bounded<T>(work: Promise<T>, what: string): Promise<T> {
        const { timeout } = this.hop;
        const silence = () => new PassingError(`${this.server} did not ${what} in ${formatDuration(timeout)}`);
        return within(timeout, Promise.race([this.ended, work]), silence);
    }

    private explain({ level, message }: Error & { level?: string }, login: Login): Error {
        if (level === "client-authentication") return login.refusal();
        if (/too many authentication failures/i.test(message)) {
            return login.refusal(
                "It hung up after too many tries: name the key with ssh.privateKey, or set IdentitiesOnly",
            );
        }
        if (/no matching/i.test(message)) {
            return new ConfirmedError(`${this.server} offers no SSH algorithm that is supported here: ${message}`);
        }
        return new PassingError(`the SSH connection to ${this.server} failed: ${message}`);
    }
}
