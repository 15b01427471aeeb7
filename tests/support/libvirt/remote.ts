import { Deployment } from "../../../providers/core/deployment";
import { connection as schema } from "../../../providers/libvirt/connection";
import { system } from "../../../providers/libvirt/system";
import { parseArguments } from "../../../providers/util/parse";
import { isRoot } from "../tools/packages";

/** What `doctor` says of a connection: a line if the daemon answers, else an error. Nothing is tried twice. */
export async function examine(connection?: object, stackConfig: Record<string, string> = {}): Promise<string> {
    const deployment = new Deployment();
    const config = { get: (key: string) => stackConfig[key] };
    const inputs = { connection: parseArguments("connection", schema, connection) };
    try {
        return await system.checkup.examine(config, () => deployment.link(system, inputs, config).client);
    } finally {
        deployment.close();
    }
}

export const ANSWERED = /^libvirt \d+\.\d+\.\d+ on /;

/** For what needs namespaces. Mocha lists the rest as pending. */
export const itAsRoot = (title: string, test: () => unknown) =>
    isRoot ? it(title, test) : it.skip(`${title} (needs root)`);
