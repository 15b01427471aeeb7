/** A whole Juju 4, whose agents run real hooks. It lives in namespaces of its own, and is reached through loopback. */
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer, type AddressInfo, type ListenOptions, type NetConnectOpts } from "node:net";
import path from "node:path";
import { atEnd, scratchFolder } from "../../../cleanup";
import { run, start, until } from "../../../processes";
import { charmArchive } from "../../charm-archive";
import { startCharmhub } from "../../charmhub";
import { Operator, type Connection } from "../../operator";
import { installJuju4 } from "./build";

const NAMESPACES = ["--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"];

const CONTROLLER_OPTIONS = {
    "is-juju": { type: "boolean" },
    "controller-url": { type: "string" },
    "identity-provider-url": { type: "string" },
    "fail-hook": { type: "string" },
};

async function relay(from: ListenOptions, to: NetConnectOpts) {
    const server = createServer({ noDelay: true }, (near) => {
        const far = connect(to);
        near.on("error", () => far.destroy()).pipe(far);
        far.on("error", () => near.destroy()).pipe(near);
    });
    await once(server.listen(from), "listening");
    atEnd(() => server.close());
    return server;
}

export async function startJuju4(): Promise<Connection> {
    const { agentFolder, host } = await installJuju4();
    const folder = scratchFolder("juju4");
    const at = (name: string) => path.join(folder, name);
    writeFileSync(at("controller.charm"), charmArchive("juju-controller", "", CONTROLLER_OPTIONS));
    // Under the same port inside, so that a model's `charmhub-url` holds for the tests too.
    const { port } = new URL(await startCharmhub());
    await relay({ path: at("charmhub.sock") }, { host: "127.0.0.1", port: Number(port) });
    const api = await relay({ host: "127.0.0.1", port: 0 }, { path: at("api.sock") });

    const env = { PATH: "/usr/sbin:/usr/bin", HOME: "/root" };
    const running = start("unshare", [...NAMESPACES, host, "controller", folder, agentFolder, port], { env });
    await until("Juju 4's bootstrap", () => existsSync(at("login.json")) || running.child.exitCode !== null, 600_000);
    if (running.child.exitCode !== null) throw new Error(running.output());
    const login = await until("its login", () => JSON.parse(readFileSync(at("login.json"), "utf8")));
    const connection = { ...login, addresses: [`127.0.0.1:${(api.address() as AddressInfo).port}`] };
    await until("Juju 4's API", () => answers(connection), 300_000);
    return connection;
}

function answers(connection: Connection): Promise<unknown> {
    const operator = new Operator(connection);
    return operator.models().finally(() => operator.close());
}

/** As `juju login`: Juju's own client trades the password for cookies, and keeps them in this file. */
export async function logIn(connection: Connection, file: string): Promise<void> {
    const program = path.join((await installJuju4()).agentFolder, "jujuagentd");
    mkdirSync(path.dirname(file), { recursive: true });
    await run(program, ["login"], { input: JSON.stringify({ ...connection, file }), env: {} });
}
