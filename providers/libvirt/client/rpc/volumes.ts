import { pool, volume } from "./handles";
import { read, slowWrite, write } from "./procedure";
import { hyper, nothing, string, struct, uint } from "./xdr";

const withFlags = struct({ volume, flags: uint });

export const SPARSE_STREAM = 1;

export const lookUpByPath = read(97, string, volume);
export const xml = read(99, withFlags, string);

export const create = write(93, struct({ pool, xml: string, flags: uint }), volume);
export const copy = slowWrite(125, struct({ pool, xml: string, from: volume, flags: uint }), volume);
export const upload = write(208, struct({ volume, offset: hyper, length: hyper, flags: uint }), nothing);
/** It changes nothing, but opens a stream, so its reply cannot stand for a later one as a read's can. */
export const download = write(209, struct({ volume, offset: hyper, length: hyper, flags: uint }), nothing);
export const resize = write(260, struct({ volume, capacity: hyper, flags: uint }), nothing);
export const remove = write(94, withFlags, nothing);
