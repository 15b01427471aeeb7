/** The one write that does not go over the WebSocket: the content of a charm's resource. */
import { createHash } from "node:crypto";
import { PassingError } from "../../util/errors";
import { exchange } from "../../util/http";
import { MINUTE } from "../../util/time";
import type { Login } from "../connection";
import { Refusal } from "./refusal";
import type { About } from "./session";
import { tlsOptions } from "./socket";

export async function upload({ address, caCert }: About, login: Login, path: string, content: string): Promise<void> {
    const { status, text } = await exchange(new URL(`https://${address}${path}`), {
        ...tlsOptions({ addresses: [address], caCert }),
        method: "PUT",
        agent: false,
        timeout: MINUTE,
        trustHint: "Check caCert",
        body: content,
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
    if (status === 200) return;
    const message = `the controller answered ${status}: ${text.slice(0, 300).trim()}`;
    throw status > 500 ? new PassingError(message) : new Refusal(message);
}
