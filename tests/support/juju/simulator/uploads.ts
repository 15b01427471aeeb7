/** What is sent over HTTP: charms, and the content of their resources. */
import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { strFromU8, unzipSync } from "fflate";
import type { Simulator } from ".";
import { untag } from "./state";

const hash = (kind: string, content: Buffer | string) => createHash(kind).update(content).digest();
const decoded = (base64: string) => Buffer.from(base64, "base64").toString();

function isLoggedIn(sim: Simulator, { headers: { authorization = "", cookie = "" } }: IncomingMessage): boolean {
    const [tag, password] = decoded(authorization.slice("Basic ".length)).split(":");
    if (password) return sim.users.get(untag(tag))?.password === password;
    const macaroons = [...cookie.matchAll(/macaroon-\w+=([^;]+)/g)].map(([, value]) => JSON.parse(decoded(value)));
    return macaroons.some(([{ i }]) => sim.macaroons.get(i) === untag(tag));
}

function storeCharm(sim: Simulator, { url, headers }: IncomingMessage, content: Buffer): object | undefined {
    const [, uuid, name, digest] = /^\/model-(.+)\/charms\/(.+)-(\w{7})$/.exec(url);
    const model = sim.models.get(uuid);
    const isSound =
        hash("sha256", content).toString("hex").startsWith(digest) && headers["content-type"] === "application/zip";
    if (!model || !isSound || !String(headers["juju-curl"]).startsWith("local:")) return undefined;
    const stored = `local:${name}-${model.next(`charm-${name}`)}`;
    model.uploads.set(stored, strFromU8(unzipSync(content).build));
    return { "charm-url": stored };
}

/** Juju 4 keeps the parts of an image, and hashes what Go makes of them. */
function rewritten(content: Buffer): string {
    const { ImageName, username = "", password = "" } = JSON.parse(String(content));
    return JSON.stringify({ ImageName, username, password }).replaceAll("&", "\\u0026").replaceAll("<", "\\u003c");
}

function storeResource(sim: Simulator, { url, headers }: IncomingMessage, content: Buffer): object | undefined {
    const [, , uuid, , applicationName, , name] = url.split("/");
    const application = sim.models.get(uuid)?.applications.get(applicationName);
    const type = application?.charm.resources?.[name];
    if (!type || headers["content-sha384"] !== hash("sha384", content).toString("hex")) return undefined;
    // The extension must be that of the file in the charm's metadata, which has none.
    if (type === "file" && headers["content-disposition"].includes(".")) return undefined;
    const kept = sim.isJuju4 && type === "oci-image" ? rewritten(content) : content;
    application.resources[name] = {
        origin: "upload",
        revision: 0,
        fingerprint: hash("sha384", kept).toString("base64"),
    };
    return {};
}

export async function upload(sim: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const content = await buffer(request);
    if (!isLoggedIn(sim, request)) return void response.writeHead(401).end("{}");
    sim.calls.push("upload");
    const reply = (request.url.startsWith("/model-") ? storeCharm : storeResource)(sim, request, content);
    response.writeHead(reply ? 200 : 400).end(JSON.stringify(reply ?? { error: "bad request" }));
}
