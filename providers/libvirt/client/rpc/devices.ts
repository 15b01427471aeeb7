import { listing } from "./host";
import { read } from "./procedure";
import { list, string, struct, uint } from "./xdr";

export const listAll = read(285, listing, list(string));
export const xml = read(114, struct({ name: string, flags: uint }), string);
