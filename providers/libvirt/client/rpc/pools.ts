import { listing } from "./host";
import { read, write } from "./procedure";
import { pool, volume } from "./handles";
import { int, list, nothing, string, struct, uint } from "./xdr";

const withFlags = struct({ pool, flags: uint });

export const ONLY_STOPPED = 1;
export const ONLY_ACTIVE = 2;
export const NO_OVERWRITE = 4;

export const listAll = read(281, listing, list(pool));
export const lookUp = read(84, string, pool);
export const xml = read(88, withFlags, string);
export const isActive = read(154, pool, int);
export const autostart = read(89, pool, int);
export const countVolumes = read(91, pool, int);
export const listVolumes = read(282, struct({ pool, needResults: int, flags: uint }), list(volume));

export const define = write(77, struct({ xml: string, flags: uint }), pool);
export const build = write(79, withFlags, nothing);
export const start = write(78, withFlags, nothing);
export const refresh = write(83, withFlags, nothing);
export const setAutostart = write(90, struct({ pool, autostart: int }), nothing);
export const stop = write(80, pool, nothing);
export const removeStorage = write(81, withFlags, nothing);
export const undefine = write(82, pool, nothing);
