/** A login to the controller or to one model, made again whenever its socket has dropped. */
import { ConfirmedError } from "../../util/errors";
import { remembered } from "../../util/shared-read";
import { SECOND } from "../../util/time";
import type { Access, Server } from "../connection";
import { untag } from "../notation/names";
import { errorFrom, hasCode, Refusal } from "./refusal";
import { dial, type Socket } from "./socket";
import type { LoginResult, Redirect, WireError } from "./wire";

/** The versions that this client speaks, oldest first. */
const FACADES = {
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
        type Items = (Item & { error?: WireError | null; Error?: WireError | null; Errors?: WireError[] | null })[];
        const reply = await this.call<{ results?: Items; Results?: Items; machines?: Items }>(method, params);
        const [item] = reply.results ?? reply.Results ?? reply.machines ?? [];
        if (!item) throw new ConfirmedError(`the controller's answer to ${method} holds no result`);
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
            this.current = { socket, about: await this.greet(socket, server) };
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

    private async greet(socket: Socket, { caCert }: Server): Promise<About> {
        const { login } = this.access;
        const name = "username" in login ? login.username : login.clientId;
        const request =
            "username" in login
                ? { version: 3, request: "Login", params: passwordLogin(name, login.password) }
                : {
                      version: 4,
                      request: "LoginWithClientCredentials",
                      params: { "client-id": name, "client-secret": login.clientSecret },
                  };
        const result = (await socket.send({ type: "Admin", ...request }, LONGEST_GREETING).catch((error: unknown) => {
            if (hasCode(error, "not implemented", "not supported") && !("username" in login)) {
                throw new ConfirmedError("only JAAS takes clientId and clientSecret. Set username and password");
            }
            if (!hasCode(error, "unauthorized access")) throw error;
            const remedy = "Check the name and the password, and that this user has been given access";
            throw new Refusal(`cannot log in to ${socket.address} as ${name}: ${error.message}. ${remedy}`, error.code);
        })) as LoginResult;
        if (result["discharge-required"] ?? result["bakery-discharge-required"]) {
            throw new ConfirmedError(
                `the controller wants ${name} to log in through a browser. Use a local user, or a JAAS service account`,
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
            caCert,
            user: untag(result["user-info"]?.identity ?? `user-${name}`),
            isSuperuser: result["user-info"]?.["controller-access"] === "superuser",
            facades: Object.fromEntries(common) as About["facades"],
        };
    }
}

function passwordLogin(username: string, credentials: string): object {
    const unused = { nonce: "", macaroons: [], "user-data": "" };
    return { "auth-tag": `user-${username}`, credentials, ...unused };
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
