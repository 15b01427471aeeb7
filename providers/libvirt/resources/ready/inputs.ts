import type { Shape } from "../../../core/attempt";
import type { Rule } from "../../../core/definition";
import { field } from "../../../core/fields";
import * as z from "../../../util/zod";
import type { Libvirt } from "../../client/client";
import { connection, sshSettings } from "../../connection";
import type { Symptoms } from "../../guests/symptoms";
import { objectName, type Xml } from "../../xml";

const { privateKey, passphrase, password, hostKey } = sshSettings.shape;

const ssh = z.strictObject({
    user: z.string().min(1, "must not be empty"),
    privateKey,
    passphrase,
    password,
    host: z.string().min(1, "must not be empty").optional(),
    port: z.int().min(1).max(65535).default(22),
    hostKey,
    acceptAnyHostKey: z.boolean().default(false),
});

export const readyInputs = z.strictObject({
    domain: field(objectName, { onChange: "replace" }),
    cloudInit: z.boolean().default(false),
    command: z
        .string()
        .regex(/\S/, "must not be empty")
        .regex(/^[^\0]*$/, "must not hold NUL characters")
        .max(65_536)
        .optional(),
    ssh: ssh.optional(),
    triggers: z.array(z.unknown()).optional(),
    /** From the SDK: what the program says of the domain. `system` tells one installed system from the next. */
    guest: z.strictObject({ system: z.unknown(), isStopped: z.boolean() }).optional(),
    connection,
});

export type ReadyWant = z.output<typeof readyInputs>;
export type GuestLogin = z.output<typeof ssh>;

export const readyRules: Rule<ReadyWant>[] = [
    ({ cloudInit, command, ssh }) =>
        cloudInit || command || ssh
            ? undefined
            : { property: "cloudInit", reason: "must be true, unless there is a command or ssh to wait for" },
    ({ ssh }) =>
        ssh?.acceptAnyHostKey && ssh.hostKey
            ? { property: "ssh.acceptAnyHostKey", reason: "cannot be combined with hostKey" }
            : undefined,
];

/** What was last learnt of the guest. `text` is ours; `output` is the guest's, and may hold secrets. */
export interface Finding {
    kind: "ready" | "waiting" | "failed";
    text: string;
    output?: { title: string; text: string };
}

export interface Findings {
    finding: Finding;
    warnings: string[];
    /** While the guest does not answer. */
    outside?: Symptoms & { live: Xml };
}

export interface Ready extends Shape {
    want: ReadyWant;
    /** Empty until the guest is being asked. */
    seen: Partial<Findings>;
    outputs: Record<never, never>;
    client: Libvirt;
    notes: { inquiry: { look(): Findings } };
}
