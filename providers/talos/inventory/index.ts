/** A running cluster, for `pulumi-confirmed import talos`. */
import type { Lister } from "../../core/inventory";
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { expandHome, readTextFile } from "../../util/text";
import { mapFewAtOnce } from "../../util/turns";
import { valuesAt } from "../../util/values";
import { readYaml } from "../../util/yaml";
import { splitAddress } from "../client/address";
import type { NodeApi } from "../client/node-api";
import { currentContext } from "../config/talosconfig";
import type { Credentials } from "../pki/admin";
import type { TalosClient } from "../system";
import { listCluster, type FoundNode } from "./cluster";

/** The nodes of the talosconfig's current context, and any that are named. */
export const list: Lister = (named, reach) => {
    const file = expandHome(process.env.TALOSCONFIG || "~/.talos/config");
    const text = readTextFile(file, "the talosconfig");
    const { endpoints, ca, crt, key } = currentContext(text, file);
    const [settings] = readYaml(text, file, { schema: "failsafe" });
    const [context] = valuesAt(settings, "context");
    const hosts = valuesAt(settings, ["contexts", String(context), "nodes", "*"]).map(String);
    // A talosconfig's nodes have no port.
    const nodes = hosts.map((host) => endpoints.find((one) => splitAddress(one).host === host) ?? host);
    return listNodes(
        { nodes: [...named, ...nodes, ...endpoints], endpoint: endpoints[0], credentials: { ca, crt, key } },
        reach,
    );
};

export interface Nodes {
    nodes: string[];
    /** A control plane that forwards to a node which cannot be reached itself. */
    endpoint?: string;
    credentials: Credentials;
}

export const listNodes: Lister<Nodes> = async ({ nodes, endpoint, credentials: secrets }, reach) => {
    const client = reach.client<TalosClient>();
    const visit = (route: { node: string; endpoint?: string }) =>
        client.visit({ ...route, secrets }, async (api) => ({ ...route, ...(await read(api)) }));
    const found = await mapFewAtOnce([...new Set(nodes)], (node) =>
        visit({ node })
            .catch((error: unknown) => {
                if (error instanceof PassingError && endpoint && endpoint !== node) return visit({ node, endpoint });
                throw error;
            })
            .catch((error: unknown) => {
                throw new ConfirmedError(`node ${node}: ${messageOf(error)}`);
            }),
    );
    // An endpoint may be a shared address of a node that is listed already.
    return listCluster(found.filter((one, at) => found.findIndex(({ identity }) => identity === one.identity) === at));
};

async function read(api: NodeApi): Promise<Omit<FoundNode, "node" | "endpoint"> & { identity: string }> {
    const [identity, version, schematic, config] = await Promise.all([
        api.identity(),
        api.version(),
        api.schematic(),
        api.config("active"),
    ]);
    if (identity === undefined || config === undefined) throw new ConfirmedError("it is not installed yet");
    return { identity, version, schematic, config };
}
