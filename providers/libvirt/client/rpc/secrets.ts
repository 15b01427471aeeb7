import { read, write } from "./procedure";
import { int, nothing, string, struct, uint, uuid } from "./xdr";

const secret = struct({ uuid, usageType: int, usageId: string });

export const define = write(142, struct({ xml: string, flags: uint }), secret);
export const xml = read(143, struct({ secret, flags: uint }), string);
export const undefine = write(146, secret, nothing);
