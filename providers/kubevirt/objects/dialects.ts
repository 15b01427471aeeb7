/** The kinds for which what is sent, or what is compared, is not simply what was declared. */
import { mapValues } from "../../util/values";
import { machineDialect } from "./machine-dialect";
import { bagAt, isKind, omit, SECRET, VIRTUAL_MACHINE, type Declared, type Dialect } from "./object";

/** A key that is dropped from `stringData` would stay in `data`, so only `data` is ever sent. */
const secret: Dialect = {
    toSend(declared) {
        const encode = (text: unknown) => (typeof text === "string" ? Buffer.from(text).toString("base64") : text);
        const data = { ...bagAt(declared, "data"), ...mapValues(bagAt(declared, "stringData"), encode) };
        return { ...omit(declared, "stringData"), data };
    },
    toCompare(_declared, live) {
        const decode = (base64: unknown) => Buffer.from(base64 as string, "base64").toString();
        return { ...live, stringData: mapValues(bagAt(live, "data"), decode) };
    },
};

const plain: Dialect = { toSend: (declared) => declared, toCompare: (_declared, live) => live };

export function dialectOf(declared: Declared): Dialect {
    if (isKind(declared, SECRET)) return secret;
    return isKind(declared, VIRTUAL_MACHINE) ? machineDialect : plain;
}
