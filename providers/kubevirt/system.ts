import { existsSync } from "node:fs";
import type { System } from "../core/system";
import { ConfirmedError } from "../util/errors";
import { expandHome } from "../util/text";
import type * as ClientModule from "./client/client";
import type { Acquaintance, Client } from "./client/client";
import { settings, type Settings } from "./connection";
import { DATA_VOLUME, VIRTUAL_MACHINE } from "./objects/object";

const CREDENTIAL = /(?:token|password|client-key-data)["']?:\s*["']?([^\s"',}]+)/g;

export const system: System<Client, Settings> = {
    name: "kubevirt",
    lookalike: "kubernetes",

    settings,
    connect: (settings) => new (require("./client/client") as typeof ClientModule).Client(settings),
    close: (client) => client.session.close(),
    identify: (client) => client.identify(),
    recognises: async (client, _want, memo: { cluster?: Acquaintance }) =>
        (await client.isKnownAs(memo.cluster)) || undefined,
    secrets: ({ text = "" }) => [text, ...[...text.matchAll(CREDENTIAL)].map(([, value]) => value)],
    checkup: {
        isConfigured(config) {
            const { text, files, inCluster } = settings({}, config);
            const named = config.get("kubernetes:kubeconfig") ?? process.env.KUBECONFIG;
            return Boolean(text ?? named ?? inCluster) || files.some((file) => existsSync(expandHome(file)));
        },
        async examine(_config, connect) {
            const client = connect({});
            const { gitVersion } = await client.session.call<{ gitVersion: string }>("GET", "/version");
            const cluster = `Kubernetes ${gitVersion} at ${client.session.origin}`;
            if (!(await client.serves(VIRTUAL_MACHINE))) {
                throw new ConfirmedError(
                    `${cluster} has no CRD for VirtualMachine. Install KubeVirt; only Manifest works without it`,
                );
            }
            const hasCdi = await client.serves(DATA_VOLUME);
            return `${cluster}, with KubeVirt ${hasCdi ? "and CDI" : "but without CDI, which DataVolume needs"}`;
        },
    },
};
