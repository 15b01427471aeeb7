/** Finds out what is at an address: a node of ours, one in maintenance, or a stranger. */
import { createHash } from "node:crypto";
import { createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { ConfirmedError, PassingError } from "../../util/errors";
import { Keyed } from "../../util/shared-read";
import { adminCredentials } from "../pki/admin";
import { fromBase64, standardKeyPem } from "../pki/certificates";
import { refuseExpired, type Login } from "../pki/login";
import { joinAddress, splitAddress } from "./address";
import { Connection } from "./connection";
import { dial } from "./dial";
import { NodeApi } from "./node-api";
import { Spares } from "./spares";

export interface Target {
    node: string;
    endpoint?: string;
    secrets: Login;
}

/** What answered is not proved to be ours. */
class UnverifiedError extends PassingError {}

export interface InMaintenance {
    inMaintenanceAt: string;
}

/** Another address at which a node may be while in maintenance. */
export interface Elsewhere {
    address: string;
    isTheMachine(api: NodeApi): Promise<boolean>;
}

/** Slow to make, and the same for all nodes of a cluster. */
const contexts = new Keyed((json) => {
    const given = JSON.parse(json) as Login;
    if (!("certs" in given)) refuseExpired(given);
    const { ca, crt, key } = "certs" in given ? adminCredentials(given.certs.os) : given;
    return {
        mutual: createSecureContext({ ca: fromBase64(ca), cert: fromBase64(crt), key: standardKeyPem(key) }),
        anonymous: createSecureContext({ ca: fromBase64(ca) }),
    };
});

/** Each visit has a connection to itself. Only one on which a node proved to be ours may serve a later visit. */
export class TalosClient {
    private readonly open = new Set<Connection>();
    private readonly spares = new Spares();
    private closed = false;

    close(): void {
        this.closed = true;
        this.spares.close();
        for (const connection of this.open) connection.close();
    }

    /** Works on a node of ours, over mutual TLS. */
    async visit<T>({ node, endpoint = node, secrets }: Target, work: (api: NodeApi) => Promise<T>): Promise<T> {
        // `get` has no required arguments.
        if (!secrets) throw new ConfirmedError("it can be read only with its cluster's secrets. Give them as secrets");
        const credentials = JSON.stringify(secrets);
        const key = `${endpoint} ${credentials}`;
        const connection = (await this.spares.take(key)) ?? (await connect(endpoint, contexts.for(credentials).mutual));
        const visit = () => {
            if (!connection.socket.authorized) throw distrust(connection);
            return work(new NodeApi(connection, endpoint === node ? undefined : splitAddress(node).host));
        };
        const result = await this.using(connection, visit);
        this.spares.keep(key, connection);
        return result;
    }

    /** Works on a node that says on this very connection that it is in maintenance. */
    async visitInMaintenance<T>(
        address: string,
        { secrets, certFingerprint }: { secrets?: Login; certFingerprint?: string },
        work: (api: NodeApi) => Promise<T>,
    ): Promise<T> {
        const context = secrets && contexts.for(JSON.stringify(secrets)).anonymous;
        const connection = await connect(address, context);
        const visit = async () => {
            if (secrets && (connection.socket.authorized || isOursButUnfit(connection.socket)))
                throw new PassingError(`${address} is no longer in maintenance`);
            if (certFingerprint) checkFingerprint(connection, certFingerprint);
            const api = new NodeApi(connection);
            const { stage } = await api.status().catch((error: unknown) => {
                throw /ALERT_(CERTIFICATE_REQUIRED|BAD_CERTIFICATE)/.test(String(connection.failure))
                    ? stranger(address, secrets !== undefined)
                    : error;
            });
            if (stage !== "maintenance")
                throw new PassingError(`${address} is ${stage}, and cannot be verified as a node of this cluster`);
            return work(api);
        };
        return this.using(connection, visit).finally(() => connection.close());
    }

    /** Reads a node of ours. Failing that, looks for it in maintenance, which only a direct connection can. */
    async probe<T>(
        target: Target,
        read: (api: NodeApi) => Promise<T>,
        elsewhere?: Elsewhere,
    ): Promise<T | InMaintenance> {
        let failure: PassingError;
        let answered = false;
        try {
            return await this.visit(target, (api) => read(api).finally(() => (answered = api.hasAnswered)));
        } catch (error) {
            if (!(error instanceof PassingError) || answered) throw error;
            failure = error;
        }
        const dialled = target.endpoint ?? target.node;
        const isUnverified = failure instanceof UnverifiedError;
        const addresses = elsewhere ? [target.node, elsewhere.address] : [target.node];
        for (const address of addresses.filter((one) => one !== dialled || isUnverified)) {
            try {
                const found = async (api: NodeApi) => {
                    if (address === target.node || (await elsewhere?.isTheMachine(api)))
                        return { inMaintenanceAt: address };
                    throw new PassingError(`another machine is in maintenance at ${address}`);
                };
                return await this.visitInMaintenance(address, { secrets: target.secrets }, found);
            } catch (error) {
                // The address that a node had in maintenance may be anyone's by now.
                if (!(error instanceof PassingError) && address === target.node) throw error;
                const { message } = error as Error;
                failure = new PassingError(address === dialled ? message : `${failure.message}; ${message}`);
            }
        }
        throw failure;
    }

    /** Closes the connection if the work fails, or if the client is closed meanwhile. */
    private async using<T>(connection: Connection, work: () => Promise<T>): Promise<T> {
        this.open.add(connection);
        try {
            if (this.closed) throw new ConfirmedError("the provider is shutting down");
            return await work();
        } catch (error) {
            connection.close();
            throw error;
        } finally {
            this.open.delete(connection);
        }
    }
}

async function connect(text: string, context: SecureContext | undefined): Promise<Connection> {
    const address = splitAddress(text);
    return new Connection(await dial(address, context), joinAddress(address));
}

/** Signed by our authority, but for other names. */
const isOursButUnfit = (socket: TLSSocket) => String(socket.authorizationError) === "ERR_TLS_CERT_ALTNAME_INVALID";

function distrust({ socket, address }: Connection): PassingError {
    const reason = String(socket.authorizationError);
    if (isOursButUnfit(socket))
        return new PassingError(`the certificate of ${address} does not name that address. Add it to machine.certSANs`);
    if (/^CERT_(NOT_YET_VALID|HAS_EXPIRED)$/.test(reason) && socket.getPeerCertificate(true).issuerCertificate)
        return new PassingError(`the certificate of ${address} is out of date (${reason}). Check both clocks`);
    return new UnverifiedError(`${address} cannot be verified as a node of this cluster (${reason})`);
}

function stranger(address: string, haveSecrets: boolean): ConfirmedError {
    return new ConfirmedError(
        haveSecrets
            ? `${address} belongs to another cluster: its certificate is not from these secrets. Check the address, ` +
                  `give that cluster's secrets, or reset the node`
            : `${address} is not in maintenance. Give its cluster's secrets`,
    );
}

/** Talos prints the fingerprint on the console: the SHA-256 of the public key. */
function checkFingerprint({ socket, address }: Connection, expected: string): void {
    const key = socket.getPeerX509Certificate()?.publicKey.export({ type: "spki", format: "der" }) ?? "";
    const actual = createHash("sha256").update(key).digest("base64");
    if (actual === expected) return;
    throw new ConfirmedError(
        `${address} has the fingerprint ${actual}, not certFingerprint ${expected}. Nothing was sent. Talos generates a ` +
            `new one at each boot into maintenance: read it from the console`,
    );
}
