import { listing } from "./host";
import { read, write } from "./procedure";
import { int, list, nothing, string, struct, uint, uuid } from "./xdr";

const secret = struct({ uuid, usageType: int, usageId: string });

export const listAll = read(287, listing, list(secret));
export const define = write(142, struct({ xml: string, flags: uint }), secret);
export const xml = read(143, struct({ secret, flags: uint }), string);
export const undefine = write(146, secret, nothing);
