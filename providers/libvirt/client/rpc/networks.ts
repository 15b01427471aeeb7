import { network } from "./handles";
import { read, write } from "./procedure";
import { hyper, int, list, nothing, optional, string, struct, uint, type ValueOf } from "./xdr";

export const NEXT_START_XML = 1;
export const Command = { remove: 2, add: 3 } as const;
export const Section = { reservation: 4, range: 5, dnsHost: 10 } as const;
/** The feature of a daemon that takes an update's command before its section. Those before 7.2 swap the two. */
export const UPDATE_IN_ORDER = 16;

const lease = struct({
    bridge: string,
    /** In seconds since 1970; 0 for never. */
    expires: hyper,
    family: int,
    mac: optional(string),
    iaid: optional(string),
    address: string,
    prefix: uint,
    hostname: optional(string),
    clientId: optional(string),
});
export type Lease = ValueOf<typeof lease>;

export const lookUp = read(46, string, network);
export const xml = read(43, struct({ network, flags: uint }), string);
export const isActive = read(152, network, int);
export const isPersistent = read(153, network, int);
export const autostart = read(44, network, int);
export const leases = read(341, struct({ network, mac: optional(string), needResults: int, flags: uint }), list(lease));
export const hasFeature = read(60, int, int);

export const define = write(41, string, network);
export const start = write(39, network, nothing);
export const setAutostart = write(48, struct({ network, autostart: int }), nothing);
export const update = write(
    291,
    struct({ network, command: uint, section: uint, parent: int, xml: string, flags: uint }),
    nothing,
);
export const stop = write(42, network, nothing);
export const undefine = write(49, network, nothing);
