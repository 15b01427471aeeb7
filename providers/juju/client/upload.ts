/** The writes that do not go over the WebSocket: a charm, and the content of its resources. */
import { PassingError } from "../../util/errors";
import { exchange, type Reply } from "../../util/http";
import { MINUTE } from "../../util/time";
import type { Login } from "../connection";
import { Refusal } from "./refusal";
import { authTagOf, type About } from "./session";
import { tlsOptions } from "./socket";

/** Something to send, whose size and digests are known beforehand. */
export interface Content {
    size: number;
    sha256: Buffer;
    sha384: Buffer;
    body(): string | AsyncIterable<Buffer>;
}

function proofOf(login: Login): { auth?: string; cookie?: string } {
    if ("clientId" in login) return { auth: `${login.clientId}:${login.clientSecret}` };
    if ("password" in login) return { auth: `${authTagOf(login)}:${login.password}` };
    const cookie = login.cookies.map(({ name, value }) => `${name}=${value}`).join("; ");
    return { auth: authTagOf(login) ? `${authTagOf(login)}:` : undefined, cookie };
}

export async function upload(
    { address, caCert }: About,
    login: Login,
    { path, content, headers }: { path: string; content: Content; headers: Record<string, string> },
): Promise<Reply> {
    const { auth, cookie } = proofOf(login);
    const reply = await exchange(new URL(`https://${address}${path}`), {
        ...tlsOptions({ addresses: [address], caCert }),
        method: "PUT",
        agent: false,
        timeout: 5 * MINUTE,
        trustHint: "Check caCert",
        body: content.body(),
        auth,
        headers: { ...headers, "Content-Length": content.size, ...(cookie && { cookie }) },
    });
    if (reply.status === 200) return reply;
    const message = `the controller answered ${reply.status}: ${reply.text.slice(0, 300).trim()}`;
    throw reply.status > 500 ? new PassingError(message) : new Refusal(message);
}
