import type { Duplex } from "node:stream";
import { ConfirmedError, PassingError } from "../../util/errors";
import { remembered } from "../../util/shared-read";
import { formatDuration, SECOND, within } from "../../util/time";
import { Connection, type Sink } from "./rpc/connection";
import { Code, hasCode } from "./rpc/errors";
import * as host from "./rpc/host";
import type { Procedure } from "./rpc/procedure";
import type { Settings } from "../connection";
import { openTransport } from "./transport";
import { dial } from "./transport/tcp";
import { parseUri, type LibvirtUri } from "./uri";

const GREETING_LIMIT = 20 * SECOND;
const GUEST_LIMIT = 5 * SECOND;

/** One daemon. It connects on first use, and again after the connection drops. */
export class Libvirt {
    readonly uri: LibvirtUri;
    private readonly connection = remembered(
        () => this.open(),
        ({ failure }) => !failure,
    );
    private current: Connection | undefined;
    private closed = false;
    private readonly shares = new Map<unknown, unknown>();

    constructor(private readonly settings: Settings) {
        this.uri = parseUri(settings.uri);
    }

    async call<Args, Result>(
        procedure: Procedure<Args, Result>,
        ...[args]: Args extends void ? [] : [Args]
    ): Promise<Result> {
        return (await this.connection()).call(procedure, args as Args);
    }

    async upload<Args>(
        procedure: Procedure<Args, void>,
        args: Args,
        fill: (sink: Sink) => Promise<void>,
    ): Promise<void> {
        return (await this.connection()).upload(procedure, args, fill);
    }

    async download<Args>(procedure: Procedure<Args, void>, args: Args): Promise<Buffer> {
        return (await this.connection()).download(procedure, args);
    }

    async follow<Args>(
        procedure: Procedure<Args, void>,
        args: Args,
        take: (bytes: Buffer) => void,
    ): Promise<() => void> {
        return (await this.connection()).follow(procedure, args, take);
    }

    /** A connection to a guest's port: from the host if that is reached over SSH, else from here. */
    async reach(host: string, port: number): Promise<Duplex> {
        const { transport } = await this.connection();
        return transport.forward ? transport.forward(host, port) : dial(host, port, "sshd", GUEST_LIMIT);
    }

    /** What `make` gives for this daemon, made once: caches and shared reads that all its resources use. */
    shared<T>(make: (libvirt: Libvirt) => T): T {
        if (!this.shares.has(make)) this.shares.set(make, make(this));
        return this.shares.get(make) as T;
    }

    close(): void {
        this.closed = true;
        this.current?.close();
    }

    private async open(): Promise<Connection> {
        if (this.closed) throw new ConfirmedError("the connection to libvirt was closed");
        const connection = (this.current = new Connection(await openTransport(this.settings)));
        try {
            const silence = () =>
                new PassingError(`libvirt took the connection but gave no answer in ${formatDuration(GREETING_LIMIT)}`);
            await within(GREETING_LIMIT, this.logIn(connection), silence);
            return connection;
        } catch (error) {
            connection.close();
            throw error;
        }
    }

    private async logIn(connection: Connection): Promise<void> {
        const [method = host.Auth.none] = await connection.call(host.listAuth, undefined);
        if (method === host.Auth.sasl) {
            throw new ConfirmedError(
                "this libvirt socket asks for a SASL login, which is not supported. Use qemu+ssh:// or qemu+tls://",
            );
        }
        if (method === host.Auth.polkit) {
            await connection.call(host.authByPolkit, undefined).catch((error: unknown) => {
                if (!hasCode(error, Code.authFailed, Code.authUnavailable)) throw error;
                throw new ConfirmedError(`${error.message}. Join the libvirt group on the host, then log in again`);
            });
        }
        await connection.call(host.open, { uri: this.uri.name, flags: 0 });
    }
}
