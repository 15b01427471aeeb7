/** Where the controller is and who logs in, from the four places that can say so. */
import { ConfirmedError } from "../util/errors";
import { secret } from "../core/fields";
import type { StackConfig } from "../core/system";
import { cleanText } from "../util/text";
import * as z from "../util/zod";
import { readCliController, type CliController, type Cookie } from "./client/cli-files";

export const connection = z
    .strictObject({
        controller: z.string().min(1).optional(),
        addresses: z.array(z.string()).min(1).optional(),
        caCert: z.string().optional(),
        username: z.string().min(1).optional(),
        password: secret(z.string()).optional(),
        clientId: z.string().min(1).optional(),
        clientSecret: secret(z.string()).optional(),
    })
    .optional();

export type Connection = NonNullable<z.output<typeof connection>>;

export interface Server {
    /** Each is `host:port`. */
    addresses: string[];
    caCert?: string;
    /** The Juju CLI reaches it through a proxy of its own, so its addresses may lead nowhere from here. */
    isProxied?: boolean;
}

export type Login =
    | { username: string; password: string }
    | { username: string; cookies: Cookie[] }
    | { clientId: string; clientSecret: string };

export type Access = Server & { login: Login };

const VARIABLES = {
    controller: "JUJU_CONTROLLER",
    addresses: "JUJU_CONTROLLER_ADDRESSES",
    caCert: "JUJU_CA_CERT",
    username: "JUJU_USERNAME",
    password: "JUJU_PASSWORD",
    clientId: "JUJU_CLIENT_ID",
    clientSecret: "JUJU_CLIENT_SECRET",
} satisfies Record<keyof Connection, string>;

type Key = keyof typeof VARIABLES;

function fromTexts(get: (key: Key) => string | undefined): Connection {
    const texts = (Object.keys(VARIABLES) as Key[]).map((key) => [key, get(key)] as const).filter(([, text]) => text);
    const { addresses, ...rest } = Object.fromEntries(texts) as Partial<Record<Key, string>>;
    // Stack config holds a list as JSON, and the variable holds it with commas.
    return addresses ? { ...rest, addresses: addresses.replace(/^\s*\[\s*"|"\s*\]\s*$|"/g, "").split(",") } : rest;
}

export function ambientSources(config: StackConfig): Connection[] {
    return [fromTexts((key) => config.get(`juju:${key}`)), fromTexts((key) => process.env[VARIABLES[key]])];
}

export function namesServer(source: Connection): boolean {
    return source.addresses !== undefined || source.controller !== undefined;
}

/**
 * The first source that names a controller decides which it is. Sources that name none fill in what is missing,
 * and one that names another is left out, so that a password never goes to a controller that it was not meant for.
 */
export function resolveAccess(given: Connection | undefined, config: StackConfig): Access {
    const all = [given ?? {}, ...ambientSources(config)];
    const chosen = all.find(namesServer) ?? {};
    const serverOf = (source: Connection) => String(source.addresses ?? source.controller);
    const sources = all.filter((source) => !namesServer(source) || serverOf(source) === serverOf(chosen));
    const cli = chosen.addresses ? undefined : readCliController(chosen.controller);
    if (cli) sources.push(cli);
    const first = <K extends Key>(key: K) => sources.find((source) => source[key] !== undefined)?.[key];

    const caCert = cleanText(first("caCert") ?? "").trim() || undefined;
    if (caCert && !caCert.includes("-----BEGIN CERTIFICATE-----")) {
        throw new ConfirmedError("caCert must be the certificate itself in PEM form, as `juju show-controller` has it");
    }
    const addresses = (first("addresses") ?? []).map(parseAddress);
    return { addresses, caCert, login: loginOf(sources, cli), ...(cli?.isProxied && { isProxied: true }) };
}

function loginOf(sources: Connection[], cli: CliController | undefined): Login {
    const { clientId, username } = sources.find((source) => source.clientId ?? source.username) ?? {};
    const clientSecret = sources.find(
        (one) => one.clientSecret && (one.clientId ?? clientId) === clientId,
    )?.clientSecret;
    const password = sources.find((one) => one.password && (one.username ?? username) === username)?.password;
    if (clientId && clientSecret) return { clientId, clientSecret };
    if (username && password) return { username, password };
    const cookies = !clientId && username === cli?.username ? cli?.cookies() : undefined;
    if (username && cookies?.length) return { username, cookies };
    const lack = clientId ? `no clientSecret for ${clientId}` : username ? `no password for ${username}` : "no login";
    throw new ConfirmedError(
        `there is ${lack}. Set username and password (for JAAS, clientId and clientSecret) in the connection input, ` +
            `in stack config (juju:password) or in the environment (JUJU_PASSWORD). Or run ` +
            "`juju login`, which lasts for a day",
    );
}

function parseAddress(text: string): string {
    const [, host, port = "17070"] = /^(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?$/i.exec(text.trim()) ?? [];
    if (host && URL.canParse(`wss://${host}:${port}`)) return `${host}:${port}`;
    const shown = text.replace(/^.*@/s, "").slice(0, 80);
    throw new ConfirmedError(`"${shown}" is not a controller address. Write host:port, or [address]:port for IPv6`);
}
