/** The Encoding Standard's "decode", which honours a byte-order mark. `bundle-libraries.mjs` makes one file of it. */
export { legacyHookDecode as decode } from "@exodus/bytes/encoding-lite.js";
