/** The one write that does not go over the WebSocket: the content of a charm's resource. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { messageOf, PassingError } from "../../util/errors";
import { MINUTE } from "../../util/time";
import type { Login } from "../connection";
import { Refusal } from "./refusal";
import type { About } from "./session";
import { tlsOptions } from "./socket";

export async function upload({ address, caCert }: About, login: Login, path: string, content: string): Promise<void> {
    const put = request(`https://${address}${path}`, {
        ...tlsOptions({ addresses: [address], caCert }),
        method: "PUT",
        agent: false,
        signal: AbortSignal.timeout(MINUTE),
        auth:
            "username" in login
                ? `user-${login.username}:${login.password}`
                : `${login.clientId}:${login.clientSecret}`,
        headers: {
            "Content-Type": "application/octet-stream",
            "Content-Length": Buffer.byteLength(content),
            "Content-Sha384": createHash("sha384").update(content).digest("hex"),
            "Content-Disposition": 'form-data; filename="image.json"',
        },
    });
    const answer = async () => {
        const [response] = (await once(put.end(content), "response")) as [IncomingMessage];
        return { status: response.statusCode ?? 0, body: await text(response) };
    };
    const { status, body } = await answer().catch((error: unknown) => {
        throw new PassingError(`controller ${address}: ${messageOf(error)}`);
    });
    if (status === 200) return;
    const message = `the controller answered ${status}: ${body.slice(0, 300).trim()}`;
    throw status > 500 ? new PassingError(message) : new Refusal(message);
}
