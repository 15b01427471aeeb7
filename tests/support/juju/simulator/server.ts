/** The simulator's sockets: logins, frames and uploads. */
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { lazy } from "../../../../providers/util/values";
import type { Call, Methods, Simulator } from ".";
import type { Wire } from "../../faults/wire";
import type { Connection } from "../operator";
import { accounts } from "./accounts";
import { actions } from "./actions";
import { applications } from "./applications";
import { makeCertificates } from "./certificates";
import { contents } from "./contents";
import { infrastructure } from "./infrastructure";
import { models } from "./models";
import { offers } from "./offers";
import { relations } from "./relations";
import { checkFrame } from "./schemas";
import { denied, JujuError, untag } from "./state";
import { status } from "./status";
import { upload } from "./uploads";

const METHODS: Methods = {
    ...accounts,
    ...actions,
    ...applications,
    ...contents,
    ...infrastructure,
    ...models,
    ...offers,
    ...relations,
    ...status,
    "Pinger.Ping": () => ({}),
};

/** The oldest and newest version of each facade, on 3.6 and on 4.0. */
const CONTROLLER_FACADES = {
    ApplicationOffers: [4, 5, 5, 6],
    Cloud: [7, 7, 7, 8],
    ModelManager: [9, 10, 10, 11],
    UserManager: [3, 3, 3, 3],
    Pinger: [1, 1, 1, 1],
};
const MODEL_FACADES = {
    ...{
        Action: [7, 7, 7, 7],
        Annotations: [2, 2, 2, 2],
        Application: [15, 22, 19, 22],
        Charms: [5, 7, 7, 7],
        Client: [6, 8, 8, 8],
        KeyManager: [1, 1, 1, 1],
    },
    ...{
        MachineManager: [9, 10, 11, 11],
        ModelConfig: [3, 3, 3, 4],
        Pinger: [1, 1, 1, 1],
        Resources: [3, 3, 3, 3],
        Secrets: [1, 2, 2, 2],
        Spaces: [6, 6, 6, 6],
        Storage: [6, 7, 6, 7],
        Subnets: [5, 5, 5, 5],
    },
};

const READS =
    /\.(Get|List|FullStatus|ModelGet|Sequences|Cloud$|ApplicationOffers$|CredentialContents|ResolveCharms|Operations|Actions|ApplicationsCharms|SubnetsBy)|Info$/;

const certificates = lazy(makeCertificates);

export interface Listener {
    connection: Connection;
    dropConnections(): void;
    close(): void;
}

function facadesOf(sim: Simulator, inModel: boolean) {
    return Object.entries(inModel ? MODEL_FACADES : CONTROLLER_FACADES).map(([name, range]) => {
        const [oldest, usual] = range.slice(sim.isJuju4 ? 2 : 0);
        const newest = sim.olderFacades[name] ?? usual;
        return { name, versions: Array.from({ length: newest - oldest + 1 }, (_, at) => oldest + at) };
    });
}

/** Nothing where macaroons are wanted. */
function authenticate(sim: Simulator, method: string, params): string | undefined {
    if (method === "Admin.LoginWithClientCredentials") {
        if (!sim.isJaas) throw new JujuError("unknown version 4 for facade type Admin", "not implemented");
        if (sim.serviceAccounts.get(params["client-id"]) === params["client-secret"])
            return `${params["client-id"]}@serviceaccount`;
    } else {
        const [name, user] = [untag(params["auth-tag"]), sim.users.get(untag(params["auth-tag"]))];
        if (!params.credentials)
            return params.macaroons?.some(([{ i }]) => sim.macaroons.get(i) === name) ? name : undefined;
        // Juju 4 takes a user who was added again for the one who was removed.
        const isLockedOut = user?.disabled || (sim.isJuju4 && sim.removedUsers.has(name));
        if (user && !isLockedOut && user.password === params.credentials) return name;
    }
    throw new JujuError("invalid entity name or password", "unauthorized access");
}

/** One socket's view of the controller. */
function session(sim: Simulator, path: string) {
    const uuid = /^\/model\/([^/]+)\/api$/.exec(path)?.[1];
    const facades = facadesOf(sim, !!uuid);
    let user: string | undefined;
    return async ({ type, version, request, params = {} }) => {
        const method = `${type}.${request}`;
        const intercepted = await sim.intercept?.(method, params, path);
        if (intercepted) return intercepted;
        const model = sim.models.get(uuid);
        if (uuid && !model)
            throw user
                ? denied()
                : new JujuError(`unknown model: "${uuid}"`, sim.isJaas ? "not found" : "model not found");
        if (method.startsWith("Admin.Login")) {
            const name = authenticate(sim, method, params);
            if (!name) return { "bakery-discharge-required": {} };
            if (model && name !== "admin" && !model.users.has(name)) throw denied();
            user = name;
            return {
                ...{
                    facades,
                    servers: [],
                    // JAAS gives the version of its oldest controller.
                    "server-version": sim.isJuju4 && (model || !sim.isJaas) ? "4.0.12" : "3.6.25",
                    "controller-tag": `controller-${sim.uuid}`,
                },
                "model-tag": uuid && `model-${uuid}`,
                "user-info": {
                    identity: `user-${user}`,
                    "display-name": "",
                    "controller-access": user === "admin" ? "superuser" : "login",
                    "model-access": "",
                },
            };
        }
        if (!user) throw new JujuError("not logged in", "unauthorized access");
        if (!METHODS[method] || !facades.some(({ name, versions }) => name === type && versions.includes(version))) {
            throw new JujuError(`unknown method ${method} in version ${version}`, "not implemented");
        }
        if (model && user !== "admin" && !READS.test(method) && model.users.get(user) === "read") throw denied();
        // These facades do not let a superuser into a model that has not been shared with them.
        if (model && !model.users.has(user) && /^(Annotations\.|ModelConfig\.(Set|ModelSet|ModelUnset))/.test(method))
            throw denied();
        return (await METHODS[method](params, { sim, user, model } satisfies Call)) ?? {};
    };
}

export async function serve(sim: Simulator, wire?: Wire): Promise<Listener> {
    const { ca, cert, key } = sim.options.certificates ?? (await certificates());
    const server = createServer({ cert, key }, (request, response) => void upload(sim, request, response));
    const sockets = new WebSocketServer({ server });
    const version = sim.isJuju4 ? "4.0" : "3.6";

    sockets.on("connection", (ws, { url: path, headers }) => {
        // The operator leaves out keys that Go does not need, and is not what is being counted.
        const isStagehand = "x-stagehand" in headers;
        if (!isStagehand) sim.sockets.push(path);
        const handle = session(sim, path);
        ws.on("error", () => undefined);
        ws.on("message", async (data) => {
            const frame = JSON.parse(String(data));
            const name = `${frame.type}.${frame.request}`;
            if (!isStagehand) sim.calls.push(name);
            const check = (side: "Params" | "Result", value) =>
                sim.options.unchecked || sim.violations.push(...checkFrame(version, name, side, value));
            const send = async () => {
                if (!isStagehand) check("Params", frame.params ?? {});
                try {
                    const response = structuredClone(await handle(frame));
                    check("Result", response);
                    return { response };
                } catch (error) {
                    if (!(error instanceof JujuError)) sim.violations.push(error.stack);
                    return { error: error.message, "error-code": error.code, "error-info": error.info, response: {} };
                }
            };
            const isRead = READS.test(name) || frame.params?.Args?.[0]?.DryRun;
            const readKey = isRead ? JSON.stringify([path, name, frame.params]) : undefined;
            const passingError = () => ({
                error: "try again",
                "error-code": "try again",
                "error-info": undefined,
                response: {},
            });
            const reply = await (wire
                ? wire.carry({ name, readKey, send, passingError, cut: () => ws.terminate() })
                : send());
            if (reply) ws.send(JSON.stringify({ "request-id": frame["request-id"], ...reply }));
        });
    });

    await once(server.listen(0, "127.0.0.1"), "listening");
    const addresses = [`127.0.0.1:${(server.address() as AddressInfo).port}`];
    const dropConnections = () => sockets.clients.forEach((ws) => ws.terminate());
    return {
        connection: { addresses, caCert: ca, username: "admin", password: sim.users.get("admin").password },
        dropConnections,
        close: () => (dropConnections(), server.close()),
    };
}
