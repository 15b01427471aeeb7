import { Program } from "./frames";
import { domain } from "./handles";
import type { Procedure } from "./procedure";
import { int, optional, string, struct, uint, type ValueOf } from "./xdr";

const args = struct({ domain, json: string, seconds: int, flags: uint });

/** From `qemu_protocol.x`: one request to the guest agent, and its reply. Both are JSON. */
export const command: Procedure<ValueOf<typeof args>, string | undefined> = {
    program: Program.qemu,
    number: 3,
    args,
    result: optional(string),
    kind: "guest",
};
