import { domain } from "./handles";
import { listing } from "./host";
import { read, write } from "./procedure";
import { hyper, list, nothing, string, struct, uint } from "./xdr";

export const NEXT_BOOT_XML = 2;
export const RESIZE_IN_BYTES = 1;

export const listAll = read(273, listing, list(domain));
export const xml = read(14, struct({ domain, flags: uint }), string);
export const resizeDisk = write(251, struct({ domain, disk: string, size: hyper, flags: uint }), nothing);
