/**
 * What the forwarder in Pulumi state calls. Programs have no use for it.
 *
 * @module
 */
import type { dynamic } from "@pulumi/pulumi";
import { Deployment } from "../providers/core/deployment";
import { createProvider } from "../providers/core/provider";
import { lazy } from "../providers/util/values";
import { definitionOf } from "./core/catalogs";

const deployment = lazy(() => {
    if (process.argv[1]?.includes("dynamic-provider")) exitWithEngine();
    return new Deployment();
});

/** The provider of one kind of resource, such as `libvirt:Pool`. */
export function provider(token: string): dynamic.ResourceProvider<Record<string, unknown>, Record<string, unknown>> {
    const definition = definitionOf(token);
    if (!definition) throw new Error(`This version of pulumi-confirmed has no ${token}. Upgrade the package.`);
    return createProvider(definition, deployment());
}

/** A provider that outlived a killed engine would finish objects that no state will ever hear of. */
function exitWithEngine(): void {
    const engine = process.ppid;
    setInterval(() => process.ppid === engine || process.exit(1), 50).unref();
}
