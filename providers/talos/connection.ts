import { secret } from "../core/fields";
import { address } from "./client/address";
import { login } from "./pki/login";

/** The inputs that say which node is meant, and open it. */
export const targetFields = { node: address, endpoint: address.optional(), secrets: secret(login) };
