/** A stand-in for Charmhub, with the tests' charms. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { atEnd } from "../cleanup";
import { charmArchive, metadataOf, UBUNTUS } from "./charm-archive";
import { ACTIONS, CHARMS, OPTIONS, REVISIONS } from "./charms";

const BASES = UBUNTUS.map((channel) => ({ name: "ubuntu", channel, architecture: "amd64" }));

function download(url: string, content: Buffer) {
    const hash = (kind: string) => createHash(kind).update(content).digest("hex");
    return { url, size: content.length, "hash-sha-256": hash("sha256"), "hash-sha-384": hash("sha384") };
}

const contentOf = (kind: string, name: string, revision: string | number) =>
    kind === "charms" ? charmArchive(name, `revision ${revision}`) : Buffer.from(`${name} ${revision}`);

const downloadOf = (hub: string, kind: string, name: string, revision: number) =>
    download(`${hub}/download/${kind}/${name}/${revision}`, contentOf(kind, name, revision));

/** The answer to one action of a refresh request. */
function answer(hub: string, action, context) {
    const installed = context.find((one) => one["instance-key"] === action["instance-key"]);
    const name = action.name ?? (action.id ?? installed?.id)?.replace(/^id-/, "");
    const charm = CHARMS[name];
    const common = { "instance-key": action["instance-key"], id: `id-${name}`, name };
    const refusal = (error: object) => ({ ...common, result: "error", error });
    if (!charm) return refusal({ code: "name-not-found", message: `Name ${name} not found in the Store.` });
    if (action.base?.name === "NA")
        return refusal({
            code: "invalid-charm-base",
            message: "Instance has no base",
            extra: { "default-bases": BASES },
        });

    const channel = action.channel ?? installed?.["tracking-channel"] ?? "stable";
    const revision = action.revision ?? REVISIONS[channel.split("/").at(-1)];
    const resources = Object.entries(charm.resources ?? {}).map(([resource, type]) => {
        const revision = action["resource-revisions"]?.find((one) => one.name === resource)?.revision ?? 1;
        return {
            name: resource,
            type,
            filename: resource,
            revision,
            download: downloadOf(hub, "resources", resource, revision),
        };
    });
    const entity = {
        ...{ type: "charm", id: common.id, name, bases: BASES, resources, revision },
        download: downloadOf(hub, "charms", name, revision),
        "metadata-yaml": JSON.stringify(metadataOf(name)),
        "config-yaml": JSON.stringify({ options: OPTIONS }),
        "actions-yaml": JSON.stringify(ACTIONS),
    };
    return { ...common, result: action.action, charm: entity, "effective-channel": channel };
}

async function reply(request: IncomingMessage): Promise<object | undefined> {
    const hub = `http://${request.headers.host}`;
    if (request.method === "POST") {
        const { actions, context } = (await json(request)) as Record<string, []>;
        return { results: (actions ?? []).map((action) => answer(hub, action, context ?? [])) };
    }
    const name = /([^/]+)\/revisions/.exec(request.url)?.[1];
    const revisionOf = (revision: number) => ({
        name,
        type: "file",
        filename: name,
        revision,
        download: downloadOf(hub, "resources", name, revision),
    });
    return name && { revisions: [1, 2, 3].map(revisionOf) };
}

/** Resolves to its URL. */
export async function startCharmhub(): Promise<string> {
    const server = createServer(async (request, response) => {
        const [, first, kind, name, revision] = request.url.split("/");
        if (first === "download") return void response.end(contentOf(kind, name, revision));
        const body = await reply(request);
        response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    atEnd(() => server.close());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
