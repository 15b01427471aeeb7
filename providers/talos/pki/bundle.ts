/** A cluster's secrets, as in talosctl's `secrets.yaml`. */
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { isBag, type Bag } from "../../util/values";
import { parseYaml } from "../../util/yaml";
import * as z from "../../util/zod";
import { readCertificate, readKey, type KeyPair } from "./certificates";

function attempt<T>(read: () => T): T | undefined {
    try {
        return read();
    } catch {
        return undefined;
    }
}

const text = z.string({ error: ({ input }) => (input == null ? "is missing" : "must be text") }).trim();
const filled = text.min(1, "is empty");
const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape, { error: "is missing" });

// Editors fold long lines.
const encoded = text.overwrite((value) => value.replace(/\s/g, ""));
const key = encoded.refine((value) => attempt(() => readKey(value)), "is not a PEM private key in base64");
const crt = encoded.refine((value) => attempt(() => readCertificate(value)), "is not a PEM certificate in base64");
const authority = section({ crt, key }).refine(
    (pair) => attempt(() => readCertificate(pair.crt).checkPrivateKey(readKey(pair.key))) !== false,
    "has a key that does not belong to its certificate",
);
export { authority as keyPair, crt as certificate };

const token = text.regex(/^[a-z0-9]{6}\.[a-z0-9]{16}$/, "is not a token like abcdef.0123456789abcdef");

const wholeBundle = z.object({
    cluster: section({ id: filled, secret: filled }),
    secrets: section({
        bootstraptoken: token,
        aescbcencryptionsecret: text.optional(),
        secretboxencryptionsecret: text.optional(),
    }),
    trustdinfo: section({ token: filled }),
    certs: section({
        etcd: authority,
        k8s: authority,
        k8saggregator: authority,
        k8sserviceaccount: section({ key }),
        os: authority,
    }),
});

const osAuthority = z.object({ certs: section({ os: authority }) });

export type Bundle = z.output<typeof wholeBundle>;

/** The part of a bundle that opens the Talos API. */
export interface Access {
    certs: { os: KeyPair };
}

function fromText(source: string): { value: unknown; lineOf: (path: PropertyKey[]) => string } {
    const file = parseYaml(source, "the secrets bundle", { schema: "failsafe" });
    const [document, ...more] = file.documents;
    if (!document) throw new ConfirmedError("the secrets bundle is empty");
    if (more.length > 0 || !isBag(document.toJS())) {
        throw new ConfirmedError("the secrets bundle must be the text of one secrets.yaml, not its path");
    }
    const lineOf = (path: PropertyKey[]): string => {
        const offset = (document.getIn(path, true) as { range?: number[] } | undefined)?.range?.[0];
        return offset === undefined ? lineOf(path.slice(0, -1)) : `, ${file.position(offset)}`;
    };
    return { value: document.toJS(), lineOf };
}

/** A reader that remembers its last answer: a program reads the same bundle for each node, and keys are slow to check. */
function reader<T>(schema: z.ZodType<T>): (given: string | object) => T {
    let last: { source: string; parsed: T } | undefined;
    return (given) => {
        const source = JSON.stringify(given);
        if (last?.source === source) return last.parsed;
        const { value, lineOf } = typeof given === "string" ? fromText(given) : { value: given, lineOf: () => "" };
        const { data, error } = schema.safeParse(value);
        if (!error) return (last = { source, parsed: data }).parsed;
        const [{ path, message }] = error.issues as [z.core.$ZodIssue];
        throw new ConfirmedError(`the secrets bundle${lineOf(path)}: ${path.join(".")} ${message}`);
    };
}

export const readBundle = reader(wholeBundle);
export const readAccess: (given: string | object) => Access = reader(osAuthority);

export const textOrParsed = z.custom<string | Bag>(
    (value) => typeof value === "string" || isBag(value),
    "is required: a talos.Secrets, or a secrets.yaml as text or parsed",
);

export const bundle = parsedWith(textOrParsed, readBundle);
export const access = parsedWith(textOrParsed, readAccess);
