/** talosctl's own config. */
import { ConfirmedError } from "../../util/errors";
import { parseArguments } from "../../util/parse";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";
import { address, splitAddress } from "../client/address";
import { adminCredentials } from "../pki/admin";
import { access } from "../pki/bundle";
import { writeDocuments } from "./documents";

export const talosconfigInputs = z.strictObject({
    clusterName: z.string().min(1),
    secrets: access,
    endpoints: z.array(address).default([]),
    nodes: z.array(address).default([]),
});

export function generateTalosconfig(given: unknown): string {
    const { clusterName, secrets, endpoints, nodes } = parseArguments(
        "talos.generateTalosconfig",
        talosconfigInputs,
        given,
    );
    // An endpoint reaches a node on the usual port, and takes no other.
    const hosts = nodes.map((node) => splitAddress(node).host);
    const context = { endpoints, nodes: hosts.length > 0 ? hosts : undefined, ...adminCredentials(secrets.certs.os) };
    return writeDocuments([{ context: clusterName, contexts: { [clusterName]: context } }]);
}

const context = z.object({ endpoints: z.array(address).min(1), ca: z.string(), crt: z.string(), key: z.string() });

export function currentContext(text: string, what: string): z.output<typeof context> {
    const file = z.object({ context: z.string(), contexts: z.record(z.string(), z.unknown()) });
    const { data } = file.safeParse(readYaml(text, what, { schema: "failsafe" })[0]);
    const current = context.safeParse(data?.contexts[data.context]).data;
    if (current) return current;
    throw new ConfirmedError(`${what} has no current context with endpoints, ca, crt and key`);
}
