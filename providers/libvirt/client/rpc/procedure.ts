import type { Codec } from "./xdr";

/** One remote procedure. Numbers and layouts are those of libvirt's `remote_protocol.x`. */
export interface Procedure<Args, Result> {
    /** Default: libvirt's main program. */
    program?: number;
    number: number;
    args: Codec<Args>;
    result: Codec<Result>;
    /** `slow` is a write that may take minutes. `guest` takes as long as a guest does to answer. */
    kind: "read" | "write" | "slow" | "guest";
}

const of =
    (kind: Procedure<unknown, unknown>["kind"]) =>
    <Args, Result>(number: number, args: Codec<Args>, result: Codec<Result>): Procedure<Args, Result> => ({
        number,
        args,
        result,
        kind,
    });

export const read = of("read");
export const write = of("write");
export const slowWrite = of("slow");
