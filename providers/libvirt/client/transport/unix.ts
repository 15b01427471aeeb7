import { once } from "node:events";
import { createConnection } from "node:net";
import { homedir } from "node:os";
import { codeOf, ConfirmedError, messageOf, PassingError } from "../../../util/errors";
import type { Transport } from "../rpc/connection";
import type { LibvirtUri } from "../uri";

/** Where the daemon may listen, in libvirt's own order: the driver's modular daemon, then the monolithic one. */
export function socketPaths({ driver, path, parameters }: LibvirtUri, environment = process.env): string[] {
    const given = parameters.get("socket");
    if (given) return [given];
    const userFolder = environment.XDG_RUNTIME_DIR ?? environment.XDG_CACHE_HOME ?? `${homedir()}/.cache`;
    const folder = path === "/session" ? `${userFolder}/libvirt` : "/var/run/libvirt";
    const [modular, monolithic] = [`${folder}/virt${driver}d-sock`, `${folder}/libvirt-sock`];
    const mode = parameters.get("mode");
    return mode === "direct" ? [modular] : mode === "legacy" ? [monolithic] : [modular, monolithic];
}

export async function openUnix(paths: string[]): Promise<Transport> {
    for (const path of paths) {
        const socket = createConnection(path);
        try {
            await once(socket, "connect");
            return {
                stream: socket,
                hold: (busy) => (busy ? socket.ref() : socket.unref()),
                close: () => socket.destroy(),
            };
        } catch (error) {
            const code = codeOf(error);
            if (code === "EACCES" || code === "EPERM") {
                throw new ConfirmedError(
                    `no permission to use ${path}. Join the group that owns it (usually libvirt), then log in again`,
                );
            }
            if (code !== "ENOENT" && code !== "ECONNREFUSED")
                throw new PassingError(`cannot use ${path}: ${messageOf(error)}`);
        }
    }
    throw new PassingError(
        `no libvirt daemon listens on ${paths.join(" or ")}. Start libvirtd or virtqemud, or correct the URI`,
    );
}
