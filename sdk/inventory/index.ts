/**
 * What `pulumi-confirmed import` and `convert` do, as functions. They only read.
 *
 * @module
 */
import { convertFiles, importSystem, importTerraform } from "./commands";
import type { Listing, ListOptions } from "./listing";

export type * from "./listing";

const configOf = ({ config = {} }: ListOptions) => ({ get: (key: string) => config[key] });

/**
 * Lists what a server has.
 *
 * @param system Which kind of server.
 * @param names libvirt's domains, or none for the whole host; Juju's models; KubeVirt's namespaces; or Talos nodes
 * besides those of the talosconfig.
 * @param options How to reach it.
 */
export function list(
    system: "libvirt" | "talos" | "juju" | "kubevirt",
    names: string[] = [],
    options: ListOptions = {},
): Promise<Listing> {
    return importSystem(system, names, configOf(options));
}

/**
 * Lists the objects that a Terraform state manages, as their servers have them.
 *
 * @param file The state, as `terraform state pull` prints it.
 * @param options How to reach the servers.
 */
export function listTerraform(file: string, options: ListOptions = {}): Promise<Listing> {
    return importTerraform(file, configOf(options));
}

/**
 * Converts a Juju bundle or a talhelper config.
 *
 * @param file A `bundle.yaml` or a `talconfig.yaml`.
 * @param overlays A bundle's overlays, in order.
 */
export function convert(file: string, overlays: string[] = []): Promise<Listing> {
    return convertFiles([file, ...overlays]);
}
