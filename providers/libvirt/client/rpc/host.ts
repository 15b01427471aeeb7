/** Procedures on the connection and the host. */
import { read, write } from "./procedure";
import { fixedList, hyper, int, list, nothing, optional, string, struct, uint } from "./xdr";

export const Auth = { none: 0, sasl: 1, polkit: 2 } as const;

export const listAuth = read(66, nothing, list(int));
export const authByPolkit = write(70, nothing, nothing);
export const open = write(1, struct({ uri: optional(string), flags: uint }), nothing);

export const hypervisorVersion = read(4, nothing, hyper);
export const libvirtVersion = read(157, nothing, hyper);
export const hostname = read(59, nothing, string);
export const capabilities = read(7, nothing, string);
export const freeMemory = read(102, nothing, hyper);
export const nodeInfo = read(
    6,
    nothing,
    struct({
        model: fixedList(int, 32),
        memoryKiB: hyper,
        cpus: int,
        mhz: int,
        nodes: int,
        sockets: int,
        cores: int,
        threads: int,
    }),
);

/** The arguments of every "list all" procedure. */
export const listing = struct({ needResults: int, flags: uint });
export const EVERYTHING = { needResults: 1, flags: 0 };

/** libvirt packs a version as major × 1,000,000 + minor × 1,000 + release. */
export function formatVersion(packed: number): string {
    return [1e6, 1e3, 1].map((unit) => Math.floor(packed / unit) % 1000).join(".");
}
