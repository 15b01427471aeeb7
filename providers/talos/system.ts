import { existsSync } from "node:fs";
import type { System } from "../core/system";
import { ConfirmedError } from "../util/errors";
import { expandHome, readTextFile } from "../util/text";
import type * as Client from "./client/client";
import { currentContext } from "./config/talosconfig";
import { readCertificate } from "./pki/certificates";

export type TalosClient = Client.TalosClient;

const talosconfigPath = () => expandHome(process.env.TALOSCONFIG || "~/.talos/config");

/** Each resource names its node, and brings its own secrets. A preview gives each node its own time to answer. */
export const talos: System<TalosClient> = {
    name: "talos",
    settings: ({ node }: { node?: string }) => ({ node }),
    connect: () => new (require("./client/client") as typeof Client).TalosClient(),
    close: (client) => client.close(),
    // Silence is part of a node's life: it boots, installs and reboots. The operation's timeout bounds it.
    patience: Infinity,
    checkup: {
        isConfigured: () => existsSync(talosconfigPath()),
        async examine(_, connect) {
            const file = talosconfigPath();
            const { endpoints, ...secrets } = currentContext(readTextFile(file, "the talosconfig"), file);
            const { validTo } = readCertificate(secrets.crt);
            if (Date.parse(validTo) < Date.now()) {
                throw new ConfirmedError(
                    `the certificate in ${file} expired on ${validTo}. Run \`pulumi up\`, and save the stack's talosconfig again`,
                );
            }
            const client = connect({});
            const ask = async (node: string) =>
                `${node} runs Talos ${await client.visit({ node, secrets }, (api) => api.version())}`;
            return (await Promise.all(endpoints.map(ask))).join(", ");
        },
    },
};
