/** A login to the controller or to one model, made again whenever its socket has dropped. */
import { ConfirmedError } from "../../util/errors";
import { remembered } from "../../util/shared-read";
import { SECOND } from "../../util/time";
import type { Access, Login, Server } from "../connection";
import { untag } from "../notation/names";
import { macaroonsIn } from "./cli-files";
import { errorFrom, hasCode, Refusal } from "./refusal";
import { dial, type Socket } from "./socket";
import type { LoginResult, Redirect, WireError } from "./wire";

/** The versions that this client speaks, oldest first. */
const FACADES = {
    Action: [7],
    Annotations: [2],
    Application: [19, 20, 21, 22],
    ApplicationOffers: [5, 6],
    Charms: [7],
    Client: [6, 7, 8],
    Cloud: [7, 8],
    KeyManager: [1],
    MachineManager: [10, 11],
    ModelConfig: [3, 4],
    ModelManager: [9, 10, 11],
    Resources: [3],
    Secrets: [2],
    Spaces: [6],
    Storage: [6, 7],
    Subnets: [5],
    UserManager: [3],
};

type Facade = keyof typeof FACADES;
export type Method = `${Facade}.${string}`;

const MOST_REDIRECTS = 3;
const PING_EVERY = 30 * SECOND;
const LONGEST_GREETING = 20 * SECOND;

export interface About {
    /** Of the controller. */
    uuid: string;
    version: string;
    /** Whether it is Juju 4 or later. */
    isJuju4: boolean;
    address: string;
    caCert?: string;
    user: string;
    isSuperuser: boolean;
    /** The highest version of each facade that both sides know. */
    facades: Partial<Record<Facade, number>>;
}

interface LoggedIn {
    socket: Socket;
    about: About;
}

export class Session {
    private current: LoggedIn | undefined;
    private readonly open = remembered(
        () => this.logIn(this.access, MOST_REDIRECTS),
        ({ socket }) => !socket.failure,
    );
    private closed = false;

    constructor(
        readonly access: Access,
        private readonly path: string,
    ) {}

    async about(): Promise<About> {
        return (await this.open()).about;
    }

    async call<Result = unknown>(method: Method, params: object = {}): Promise<Result> {
        const { socket, about } = await this.open();
        const [type, request] = method.split(".") as [Facade, string];
        const version = about.facades[type];
        if (version !== undefined) return (await socket.send({ type, version, request, params })) as Result;
        throw new ConfirmedError(
            `Juju ${about.version} offers no version of its ${type} API that this package speaks. Use Juju 3.6 or 4.0`,
        );
    }

    /** Calls a bulk method with one item. Such methods fail inside a frame that succeeds. */
    async one<Item = unknown>(method: Method, params: object): Promise<Item> {
        const item = await this.oneOrNone<Item>(method, params);
        if (item) return item;
        throw new ConfirmedError(`the controller's answer to ${method} holds no result`);
    }

    /** For a bulk method that lists nothing when it succeeds. */
    async oneOrNone<Item = unknown>(method: Method, params: object): Promise<Item | undefined> {
        type Items = (Item & { error?: WireError | null; Error?: WireError | null; Errors?: WireError[] | null })[];
        const reply = await this.call<{ results?: Items; Results?: Items; machines?: Items }>(method, params);
        const [item] = reply.results ?? reply.Results ?? reply.machines ?? [];
        if (!item) return undefined;
        const errors = [item.error, item.Error, ...(item.Errors ?? [])].filter((error) => error != null);
        if (errors.length === 0) return item;
        throw errorFrom({ ...errors[0], message: errors.map(({ message }) => message).join("; ") });
    }

    close(): void {
        this.closed = true;
        this.current?.socket.close();
    }

    private async logIn(server: Server, redirectsLeft: number): Promise<LoggedIn> {
        const socket = await dial(server, this.path);
        try {
            if (this.closed) throw new ConfirmedError("the client has been closed");
            this.current = { socket, about: await this.greet(socket) };
            keepPinging(socket);
            return this.current;
        } catch (error) {
            const target = hasCode(error, "redirection required") ? redirectOf(socket, error) : Promise.resolve();
            const next = await target.finally(() => socket.close());
            if (!next) throw error;
            if (redirectsLeft === 0) throw new ConfirmedError("the controllers keep redirecting to each other");
            return this.logIn(next, redirectsLeft - 1);
        }
    }

    private async greet(socket: Socket): Promise<About> {
        const { login } = this.access;
        const name = "username" in login ? login.username : login.clientId;
        const result = (await socket
            .send({ type: "Admin", ...loginRequest(login) }, LONGEST_GREETING)
            .catch((error: unknown) => {
                if (hasCode(error, "not implemented", "not supported") && !("username" in login)) {
                    throw new ConfirmedError("only JAAS takes clientId and clientSecret. Set username and password");
                }
                if (!hasCode(error, "unauthorized access")) throw error;
                const remedy = "Check the name and the password, and that this user has been given access";
                throw new Refusal(
                    `cannot log in to ${socket.address} as ${name}: ${error.message}. ${remedy}`,
                    error.code,
                );
            })) as LoginResult;
        if (result["discharge-required"] ?? result["bakery-discharge-required"]) {
            throw new ConfirmedError(
                "cookies" in login
                    ? `the Juju CLI's login as ${name} has expired. Run \`juju login\`, or set a password`
                    : `the controller wants ${name} to log in through a browser. Run \`juju login\`, or use a local user or a JAAS service account`,
            );
        }
        const version = result["server-version"] ?? "of unknown version";
        const common = (result.facades ?? []).map(({ name: facade, versions }) => [
            facade,
            (FACADES as Record<string, number[]>)[facade]?.findLast((one) => versions.includes(one)),
        ]);
        return {
            uuid: untag(result["controller-tag"] ?? ""),
            version,
            isJuju4: parseInt(version) >= 4,
            address: socket.address,
            caCert: socket.server.caCert,
            user: untag(result["user-info"]?.identity ?? `user-${name}`),
            isSuperuser: result["user-info"]?.["controller-access"] === "superuser",
            facades: Object.fromEntries(common) as About["facades"],
        };
    }
}

function loginRequest(login: Login) {
    if ("clientId" in login) {
        const params = { "client-id": login.clientId, "client-secret": login.clientSecret };
        return { version: 4, request: "LoginWithClientCredentials", params };
    }
    const proof =
        "password" in login
            ? { credentials: login.password, macaroons: [] }
            : { credentials: "", macaroons: login.cookies.map(macaroonsIn), "bakery-version": 3 };
    return {
        version: 3,
        request: "Login",
        params: { "auth-tag": authTagOf(login), ...proof, nonce: "", "user-data": "" },
    };
}

/** A user from outside the controller is known by the macaroons alone. */
export function authTagOf(login: Extract<Login, { username: string }>): string {
    return "cookies" in login && login.username.includes("@") ? "" : `user-${login.username}`;
}

async function redirectOf(socket: Socket, { info }: Refusal): Promise<Server> {
    const ask = () => socket.send({ type: "Admin", version: 3, request: "RedirectInfo", params: {} }, LONGEST_GREETING);
    const { servers, "ca-cert": caCert } = (info.servers ? info : await ask()) as Redirect;
    const addresses = (servers ?? [])
        .flat()
        .map(({ value, port }) => `${value.includes(":") ? `[${value}]` : value}:${port}`)
        .filter((address) => URL.canParse(`wss://${address}`));
    if (addresses.length === 0) throw new ConfirmedError("the controller redirects, but does not say where to");
    return { addresses, caCert: caCert || undefined };
}

/** A dead socket is noticed, and closed, when a ping goes unanswered. */
function keepPinging(socket: Socket): void {
    const ping = { type: "Pinger", version: 1, request: "Ping", params: {} };
    const timer = setInterval(() => {
        if (socket.failure) clearInterval(timer);
        else socket.send(ping, LONGEST_GREETING).catch(() => undefined);
    }, PING_EVERY).unref();
}
