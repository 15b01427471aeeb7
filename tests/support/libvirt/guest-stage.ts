import type { Query } from "../../../providers/core/catalog";
import type { Definition } from "../../../providers/core/definition";
import { Deployment } from "../../../providers/core/deployment";
import { runQuery } from "../../../providers/core/query";
import { cloudInitDisk } from "../../../providers/libvirt/resources/cloud-init-disk";
import { domain } from "../../../providers/libvirt/resources/domain";
import { ignition } from "../../../providers/libvirt/resources/ignition";
import { network } from "../../../providers/libvirt/resources/network";
import { ready } from "../../../providers/libvirt/resources/ready";
import { Xml } from "../../../providers/libvirt/xml";
import { Driver, type DriverOptions } from "../driver";
import { storageStage } from "./storage-stage";

/** A pool of its own on the file's daemon, and ways to declare and inspect guests. */
export async function guestStage() {
    const stage = await storageStage();
    const { host, pool } = stage;
    const config = { "libvirt:uri": host.uri };
    const driver =
        (definition: Definition) =>
        (options: DriverOptions = {}) =>
            new Driver(definition, { config, ...options });
    return {
        ...stage,
        domain: driver(domain),
        network: driver(network),
        seed: driver(cloudInitDisk),
        ignition: driver(ignition),
        ready: driver(ready),
        /** Makes a volume, and gives what a domain takes for it. */
        async disk(args: object = { size: "1MiB" }): Promise<string> {
            const volume = stage.volume();
            await volume.up({ pool, ...args });
            return volume.state.id;
        },
        /** A domain's document, as `virsh` gives it. */
        xmlOf: async (name: string, ...flags: string[]) =>
            Xml.parse(await host.virsh("dumpxml", ...flags, "--domain", name)),
        async ask<Result extends object>(query: Query<unknown, Result>, args: object): Promise<Result> {
            const deployment = new Deployment();
            return runQuery(query, args, deployment, { get: (key) => config[key] }).finally(() => deployment.close());
        },
    };
}

export type GuestStage = Awaited<ReturnType<typeof guestStage>>;
