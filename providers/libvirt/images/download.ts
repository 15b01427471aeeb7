import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { agentFor, send } from "../../util/http";
import { formatSize } from "../../util/size";
import { formatDuration, SECOND, within } from "../../util/time";

const MOST_REDIRECTS = 10;
/** Tries in a row that bring no new byte. */
const MOST_TRIES = 5;
const LONGEST_SILENCE = 60 * SECOND;

/** A URL without what may be secret in it. */
export const shown = (url: URL): string => `${url.origin}${url.pathname}`;

function unlessSilent<T>(work: Promise<T>): Promise<T> {
    return within(LONGEST_SILENCE, work, () => new Error(`nothing came for ${formatDuration(LONGEST_SILENCE)}`));
}

async function get(
    url: URL,
    headers: Record<string, string>,
    signal: AbortSignal,
    redirects = 0,
): Promise<IncomingMessage> {
    const request = {
        headers: { "user-agent": "pulumi-confirmed", ...headers },
        agent: agentFor(url),
        signal,
        timeout: LONGEST_SILENCE,
        trustHint: "Name its CA's file in NODE_EXTRA_CA_CERTS",
    };
    // From here on silence is measured by each read, since the reader may take its time between two.
    const response = await send(url, request, (answer) => Promise.resolve(answer.setTimeout(0)));
    const {
        statusCode = 0,
        statusMessage,
        headers: { location },
    } = response;
    if (statusCode === 200 || statusCode === 206) return response;
    response.destroy();

    if (statusCode >= 300 && statusCode < 400 && location) {
        const next = new URL(location, url);
        if (redirects >= MOST_REDIRECTS)
            throw new ConfirmedError(`${shown(url)} redirects more than ${MOST_REDIRECTS} times`);
        if (next.protocol !== "https:" && next.protocol !== url.protocol) {
            throw new ConfirmedError(
                `${shown(url)} redirects to ${next.protocol}//${next.host}, which is not secure. Use that URL itself, with sha256`,
            );
        }
        return get(next, headers, signal, redirects + 1);
    }
    const mayPass = statusCode >= 500 || statusCode === 408 || statusCode === 429;
    throw new (mayPass ? PassingError : ConfirmedError)(`${shown(url)} answered ${statusCode} ${statusMessage}`);
}

/** A download that goes on from where it was cut. */
export class Download {
    /** Known once the server has answered, if it says. */
    length: number | undefined;
    private received = 0;
    /** What tells this version of the file from a later one. */
    private version: string | undefined;

    private hasBegun = false;

    constructor(private readonly url: URL) {}

    /** Another download, which fails unless it is of the same file. */
    again(): Download {
        const { length, version, hasBegun } = this;
        return Object.assign(new Download(this.url), { length, version, hasBegun });
    }

    async *read(signal: AbortSignal): AsyncGenerator<Buffer> {
        for (let tries = 1; ; tries++) {
            const before = this.received;
            const thisTry = new AbortController();
            try {
                return yield* this.rest(AbortSignal.any([signal, thisTry.signal]));
            } catch (error) {
                signal.throwIfAborted();
                if (error instanceof ConfirmedError && !(error instanceof PassingError)) throw error;
                if (this.received > before) tries = 0;
                if (tries >= MOST_TRIES) {
                    const progress = this.received > 0 ? ` after ${formatSize(this.received)}` : "";
                    throw new ConfirmedError(
                        `the download of ${shown(this.url)} failed${progress}: ${messageOf(error)}`,
                    );
                }
            } finally {
                thisTry.abort();
            }
            await sleep(100 * 2 ** tries);
        }
    }

    private async *rest(signal: AbortSignal): AsyncGenerator<Buffer, void> {
        const response = await get(this.url, this.received > 0 ? { range: `bytes=${this.received}-` } : {}, signal);
        const { etag, "last-modified": modified, "content-range": range, "content-length": length } = response.headers;
        const [, from = "0", total = length] =
            (response.statusCode === 206 && /(\d+)-\d+\/(\d+)?/.exec(range ?? "")) || [];
        // Mirrors behind one URL agree on a file's date, but seldom on its tag.
        const version = modified ?? etag;
        // A chunked answer gives no length, though the answer to a range does.
        const isResized = total !== undefined && this.length !== undefined && Number(total) !== this.length;
        if (this.hasBegun && (version !== this.version || isResized || Number(from) > this.received)) {
            throw new ConfirmedError(`${shown(this.url)} changed while it was being downloaded`);
        }
        this.version = version;
        if (total !== undefined) this.length = Number(total);

        // A server that knows no ranges starts over.
        let position = Number(from);
        const body = response[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
        for (let next = await unlessSilent(body.next()); !next.done; next = await unlessSilent(body.next())) {
            const fresh = next.value.subarray(this.received - position);
            position += next.value.length;
            this.received += fresh.length;
            this.hasBegun = true;
            if (fresh.length > 0) yield fresh;
        }
        if (this.received < (this.length ?? 0)) throw new Error("the connection closed early");
    }
}
