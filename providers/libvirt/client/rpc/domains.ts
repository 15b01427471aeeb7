import { domain } from "./handles";
import { listing } from "./host";
import { read, slowWrite, write } from "./procedure";
import { hyper, int, list, nothing, optional, string, struct, uint } from "./xdr";

export const WITH_PASSWORDS = 1;
export const NEXT_BOOT_XML = 2;
export const RESIZE_IN_BYTES = 1;
export const ONLY_RUNNING = 1;
export const VALIDATE = 1;
export const METADATA_ELEMENT = 2;
/** What a change reaches. Networks use the same numbers. */
export const Affect = { live: 1, definition: 2, force: 4 } as const;
export const Undefine = { managedSave: 1, snapshots: 2, nvram: 4, keepNvram: 8, checkpoints: 16 } as const;
export const AddressSource = { agent: 1, arp: 2 } as const;
export const PausedBy = { user: 1, ioError: 5 } as const;
/** By libvirt's number for each. */
export const STATES = ["unknown", "running", "running", "paused", "stopping", "stopped", "crashed", "asleep"] as const;

const withFlags = struct({ domain, flags: uint });
const withDevice = struct({ domain, xml: string, flags: uint });
const addressed = struct({
    name: string,
    mac: optional(string),
    addresses: list(struct({ family: int, address: string, prefix: uint })),
});

export const listAll = read(273, listing, list(domain));
export const lookUp = read(23, string, domain);
export const xml = read(14, withFlags, string);
export const state = read(212, withFlags, struct({ state: int, reason: int }));
export const isPersistent = read(151, domain, int);
export const hasSavedState = read(183, withFlags, int);
export const autostart = read(15, domain, int);
export const addresses = read(353, struct({ domain, source: uint, flags: uint }), list(addressed));
export const diskStats = read(64, struct({ domain, disk: string }), struct({ reads: hyper, bytesRead: hyper }));

export const openConsole = write(201, struct({ domain, device: optional(string), flags: uint }), nothing);
export const define = write(350, struct({ xml: string, flags: uint }), domain);
export const setAutostart = write(29, struct({ domain, autostart: int }), nothing);
export const setMetadata = write(
    264,
    struct({ domain, type: int, xml: optional(string), prefix: optional(string), uri: optional(string), flags: uint }),
    nothing,
);
export const start = slowWrite(196, withFlags, domain);
export const resume = write(28, domain, nothing);
export const shutDown = write(33, domain, nothing);
export const forceOff = slowWrite(12, domain, nothing);
export const undefine = write(231, withFlags, nothing);
export const attach = write(160, withDevice, nothing);
export const detach = slowWrite(161, withDevice, nothing);
export const updateDevice = slowWrite(174, withDevice, nothing);
export const resizeDisk = write(251, struct({ domain, disk: string, size: hyper, flags: uint }), nothing);
