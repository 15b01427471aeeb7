/** An Image Factory's HTTP API. */
import { ConfirmedError, PassingError } from "../../util/errors";
import type * as Http from "../../util/http";
import type { System } from "../../core/system";
import { SECOND } from "../../util/time";
import { lazy } from "../../util/values";
import * as z from "../../util/zod";
import { PUBLIC_FACTORY } from "./schematic";

const LONGEST_REQUEST = 30 * SECOND;

const text = z.string().default("");
const extension = z.object({ name: z.string(), ref: text, digest: text, author: text, description: text });

type Request = Pick<Http.Exchange, "method" | "headers" | "body">;

const http = lazy(() => require("../../util/http") as typeof Http);

export class Factory {
    private readonly agent = lazy(() => http().agentFor(new URL(this.url)));

    constructor(private readonly url: string) {}

    /** The id that the factory gives it. */
    async register(schematic: string): Promise<string> {
        const request = { method: "POST", body: schematic, headers: { "content-type": "application/yaml" } };
        return (await this.json(z.object({ id: z.string().regex(/^[0-9a-f]{64}$/) }), "/schematics", request)).id;
    }

    /** Nothing from an older factory, which cannot be asked. */
    async has(id: string): Promise<boolean | undefined> {
        const { status, body } = await this.send(`/schematics/${id}`, {}, [404, 405]);
        if (status === 405 || body.startsWith("404 page not found")) return undefined;
        return status !== 404;
    }

    versions(): Promise<string[]> {
        return this.json(z.array(z.string()), "/versions");
    }

    extensions(talosVersion: string): Promise<z.output<typeof extension>[]> {
        return this.json(z.array(extension), `/version/${talosVersion}/extensions/official`);
    }

    private async json<T>(schema: z.ZodType<T>, path: string, request: Request = {}): Promise<T> {
        const { body } = await this.send(path, request);
        try {
            return schema.parse(JSON.parse(body));
        } catch {
            throw new ConfirmedError(`${this.url}${path} does not answer like an Image Factory. Check factoryUrl`);
        }
    }

    private async send(path: string, request: Request, expected: number[] = []) {
        const trustHint = "Name its CA's file in NODE_EXTRA_CA_CERTS";
        const { status, text: body } = await http().exchange(new URL(this.url + path), {
            ...request,
            agent: this.agent(),
            timeout: LONGEST_REQUEST,
            trustHint,
        });
        if (status < 300 || expected.includes(status)) return { status, body };
        const Failure = status >= 500 || status === 429 ? PassingError : ConfirmedError;
        throw new Failure(`${this.url}${path} answered HTTP ${status}: ${body.trim().slice(0, 200)}`);
    }
}

export const factory: System<Factory, { url: string }> = {
    name: "talos",
    settings: ({ factoryUrl = PUBLIC_FACTORY }: { factoryUrl?: string }) => ({ url: factoryUrl }),
    connect: ({ url }) => new Factory(url),
};
