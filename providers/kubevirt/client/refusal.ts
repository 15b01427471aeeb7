import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";

const status = z.object({
    kind: z.literal("Status"),
    message: z.string().default(""),
    details: z
        .object({
            name: z.string().optional(),
            kind: z.string().optional(),
            causes: z
                .array(z.object({ reason: z.string(), message: z.string(), field: z.string() }).partial())
                .optional(),
        })
        .default({}),
});

/** The API server's final no. */
export class Refusal extends ConfirmedError {
    readonly details: z.output<typeof status>["details"];

    constructor(
        readonly code: number,
        body: string,
    ) {
        const parsed = status.safeParse(parseJson(body)).data;
        super(parsed?.message || `HTTP ${code} ${body.trim().slice(0, 200)}`);
        this.details = parsed?.details ?? {};
    }
}

export function isRefusal(error: unknown, ...codes: number[]): error is Refusal {
    return error instanceof Refusal && codes.includes(error.code);
}

/** Nothing for what is not JSON. */
export function parseJson(text: string): unknown {
    try {
        return JSON.parse(text);
    } catch {
        return undefined;
    }
}

/** For `catch`: these refusals give nothing. */
export function ignoring(...codes: number[]): (error: unknown) => undefined {
    return (error) => {
        if (!isRefusal(error, ...codes)) throw error;
        return undefined;
    };
}
