import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { remembered } from "../util/shared-read";
import type { System } from "../core/system";
import type { Libvirt } from "./client/client";
import * as host from "./client/rpc/host";
import { configuredUri, secretsOf, settingsOf, type Settings } from "./connection";
import { parseUri } from "./client/uri";
import { Xml } from "./xml";

export const system: System<Libvirt, Settings> = {
    name: "libvirt",
    settings: settingsOf,
    secrets: secretsOf,
    connect: (settings) => new (require("./client/client") as typeof import("./client/client")).Libvirt(settings),
    close: (libvirt) => libvirt.close(),
    identify: (libvirt) => libvirt.shared(identityOf)(),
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
