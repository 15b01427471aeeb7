import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import type { System } from "../core/system";
import { remembered } from "../util/shared-read";
import type { Libvirt } from "./client/client";
import * as host from "./client/rpc/host";
import { parseUri } from "./client/uri";
import { configuredUri, secretsOf, settingsOf, type Settings } from "./connection";
import { readPool } from "./storage/pool-view";
import { Xml } from "./xml";

export const system: System<Libvirt, Settings> = {
    name: "libvirt",
    settings: settingsOf,
    secrets: secretsOf,
    connect: (settings) => new (require("./client/client") as typeof import("./client/client")).Libvirt(settings),
    close: (libvirt) => libvirt.close(),
    identify: (libvirt) => libvirt.shared(identityOf)(),
    async recognises(libvirt, { pool }: { pool?: string }, { poolUuid }: { poolUuid?: string }) {
        // A volume has no UUID, but its pool has.
        return pool === undefined
            ? undefined
            : poolUuid !== undefined && (await readPool(libvirt, pool))?.handle.uuid === poolUuid;
    },
    checkup: {
        isConfigured(config) {
            const { socketPaths } = require("./client/transport/unix") as typeof import("./client/transport/unix");
            return configuredUri(config) !== undefined || socketPaths(parseUri("qemu:///system")).some(existsSync);
        },
        async examine(_config, connect) {
            const libvirt = connect({});
            return `libvirt ${host.formatVersion(await libvirt.call(host.libvirtVersion))} on ${await libvirt.call(host.hostname)}`;
        },
    },
};

function identityOf(libvirt: Libvirt): () => Promise<string> {
    return remembered(async () => {
        const { path, user, parameters } = libvirt.uri;
        if (path !== "/session") return Xml.parse(await libvirt.call(host.capabilities)).text("host/uuid") ?? "unknown";
        // A user's own daemon may not read the host's UUID, and makes up a new one at each start.
        return `${parameters.get("socket") ?? user ?? userInfo().username}@${await libvirt.call(host.hostname)}`;
    });
}
