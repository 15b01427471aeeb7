import { SECOND } from "../../util/time";
import type { Connection } from "./connection";

const KEEP_FOR = SECOND;

/** Connections kept from one visit to the next. In a wait that is moments later, and a handshake is most of its cost. */
export class Spares {
    private readonly idle = new Map<string, { connection: Connection; expiry: NodeJS.Timeout }>();

    keep(key: string, connection: Connection): void {
        this.remove(key)?.close();
        const expiry = setTimeout(() => this.remove(key)?.close(), KEEP_FOR);
        this.idle.set(key, { connection, expiry });
    }

    /** One that still answers: a node that loses power closes nothing, and a call to it would wait out its limit. */
    async take(key: string): Promise<Connection | undefined> {
        const connection = this.remove(key);
        if (await connection?.answers()) return connection;
        connection?.close();
        return undefined;
    }

    close(): void {
        for (const key of this.idle.keys()) this.remove(key)?.close();
    }

    private remove(key: string): Connection | undefined {
        const spare = this.idle.get(key);
        this.idle.delete(key);
        clearTimeout(spare?.expiry);
        return spare?.connection;
    }
}
