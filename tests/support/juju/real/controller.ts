/** Juju 3.6's own API server, built from its Go module, on a real MongoDB. */
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { json } from "node:stream/consumers";
import { stableHex } from "../../../../providers/util/stable";
import { mapValues } from "../../../../providers/util/values";
import { atEnd, scratchFolder } from "../../cleanup";
import { run, start, until, which } from "../../processes";
import { cached, SetupError } from "../../tools/cache";
import { condaPackages } from "../../tools/packages";
import { CHARMS, OPTIONS, REVISIONS } from "../charms";
import type { Connection } from "../operator";

/** Juju 3.6.25. */
const JUJU = "github.com/juju/juju@v0.0.0-20260624121659-3cabf69373cf";
const SOURCE = path.join(__dirname, "controller_test.go");

async function buildController(): Promise<string> {
    const folder = await cached(`juju-controller-${stableHex(JUJU + readFileSync(SOURCE, "utf8"), 8)}`, async (cwd) => {
        if (!which("go") || !which("gcc")) throw new SetupError("Install Go and gcc to build Juju's API server.");
        const { Dir } = JSON.parse(await run("go", ["mod", "download", "-json", JUJU], { cwd }));
        // Juju's own requirements and replacements, in a module whose path lets it import Juju's workers.
        const requirements = readFileSync(path.join(Dir, "go.mod"), "utf8").replace(/^module .*/, "$&/lab");
        writeFileSync(path.join(cwd, "go.mod"), `${requirements}\nrequire ${JUJU.replace("@", " ")}\n`);
        writeFileSync(path.join(cwd, "go.sum"), readFileSync(path.join(Dir, "go.sum")));
        copyFileSync(SOURCE, path.join(cwd, "controller_test.go"));
        const quickly = ["-vet=off", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];
        await run("go", ["test", "-mod=mod", "-p", "1", ...quickly, "-c", "-o", "controller", "."], { cwd });
    });
    return path.join(folder, "controller");
}

export const installRealController = async () => [await buildController(), await condaPackages("mongodb=5.0")];

const BASES = ["24.04", "22.04"].map((channel) => ({ name: "ubuntu", channel, architecture: "amd64" }));

/** Charmhub's answer to one action of a refresh request. */
function answer(action, context) {
    const installed = context.find((one) => one["instance-key"] === action["instance-key"]);
    const name = action.name ?? (action.id ?? installed?.id)?.replace(/^id-/, "");
    const charm = CHARMS[name];
    const common = { "instance-key": action["instance-key"], id: `id-${name}`, name };
    if (!charm)
        return {
            ...common,
            result: "error",
            error: { code: "name-not-found", message: `Name ${name} not found in the Store.` },
        };
    if (action.base?.name === "NA") {
        return {
            ...common,
            result: "error",
            error: { code: "invalid-charm-base", message: "Instance has no base", extra: { "default-bases": BASES } },
        };
    }
    const channel = action.channel ?? installed?.["tracking-channel"] ?? "stable";
    const relations = (interfaces = {}) =>
        mapValues(interfaces, (name) => ({ interface: name, ...(charm.subordinate && { scope: "container" }) }));
    const metadata = {
        ...{ name, summary: name, description: name, subordinate: charm.subordinate ?? false },
        provides: relations(charm.provides),
        requires: relations(charm.requires),
        storage: charm.resources && { data: { type: "filesystem", multiple: { range: "0-5" } } },
        resources: mapValues(charm.resources ?? {}, (type, resource) => ({
            type,
            filename: type === "file" ? resource : undefined,
        })),
    };
    const resources = Object.entries(charm.resources ?? {}).map(([resource, type]) => ({
        ...{ name: resource, type, filename: resource, download: { size: 1, "hash-sha-384": "ab".repeat(48) } },
        revision: action["resource-revisions"]?.find((one) => one.name === resource)?.revision ?? 1,
    }));
    const entity = {
        ...{ type: "charm", id: common.id, name, bases: BASES, resources },
        revision: action.revision ?? REVISIONS[channel.split("/").at(-1)],
        download: { url: "http://127.0.0.1:1/never-fetched", "hash-sha-256": "ab".repeat(32), size: 1 },
        "metadata-yaml": JSON.stringify(metadata),
        "config-yaml": JSON.stringify({ options: OPTIONS }),
    };
    return { ...common, result: action.action, charm: entity, "effective-channel": channel };
}

async function startCharmhub(): Promise<string> {
    const server = createServer(async (request, response) => {
        const { actions = [], context = [] } =
            request.method === "POST" ? ((await json(request)) as Record<string, []>) : {};
        const revisions = [1, 2, 3].map((revision) => ({
            name: request.url.split("/").at(-2),
            type: "file",
            revision,
            download: { size: 1, "hash-sha-384": "ab".repeat(48) },
        }));
        response.setHeader("content-type", "application/json");
        response.end(JSON.stringify({ results: actions.map((action) => answer(action, context ?? [])), revisions }));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    atEnd(() => server.close());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function startRealController(): Promise<Connection> {
    const [program, mongo] = await installRealController();
    const folder = scratchFolder("juju");
    const report = path.join(folder, "connection.json");
    const env = {
        PATH: process.env.PATH,
        HOME: folder,
        TMPDIR: folder,
        JUJU_MONGOD: path.join(mongo, "bin/mongod"),
        LAB_CHARMHUB: await startCharmhub(),
        LAB_REPORT: report,
    };
    const running = start(program, ["-test.timeout=0"], { cwd: folder, env });
    // Gently, so that it stops its MongoDB.
    atEnd(() => running.stop("SIGTERM"));
    await until("Juju's API server", () => existsSync(report) || running.child.exitCode !== null, 180_000);
    if (!existsSync(report)) throw new Error(running.output());
    const connection = JSON.parse(await until("its report", () => readFileSync(report, "utf8")));
    return {
        ...connection,
        addresses: connection.addresses.map((address) => address.replace("localhost", "127.0.0.1")),
    };
}
