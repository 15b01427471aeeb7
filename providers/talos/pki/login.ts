/** What opens the Talos API: the cluster's authority, or a certificate that it has signed. */
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { isBag, type Bag } from "../../util/values";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";
import type { Credentials } from "./admin";
import { keyPair, certificate, readAccess, textOrParsed, type Access } from "./bundle";
import { readCertificate } from "./certificates";

export type Login = Access | Credentials;

/** The authority's certificate, as PEM in base64. */
export const authorityOf = (login: Login): string => ("certs" in login ? login.certs.os.crt : login.ca);

const talosconfigFile = z.object({ context: z.string(), contexts: z.record(z.string(), z.unknown()) });

function readTalosconfig(given: string | Bag): Credentials {
    const file = typeof given === "string" ? readYaml(given, "the talosconfig", { schema: "failsafe" })[0] : given;
    const { data } = talosconfigFile.safeParse(file);
    const context = data?.contexts[data.context];
    const [pair, ca] = [keyPair.safeParse(context).data, certificate.safeParse(isBag(context) && context.ca).data];
    if (!pair || !ca)
        throw new ConfirmedError("the talosconfig has no current context with a ca, and a crt and key that match");
    return { ca, ...pair };
}

const isTalosconfig = (given: string | Bag) =>
    typeof given === "string" ? /(^|[\s{,])["']?contexts["']?\s*:/.test(given) : "contexts" in given;

export const login = parsedWith(textOrParsed, (given): Login =>
    isTalosconfig(given) ? readTalosconfig(given) : readAccess(given),
);

/** Not part of parsing: state must stay readable, so that a newer talosconfig can take the place of the one in it. */
export function refuseExpired({ crt }: Credentials): void {
    const { validTo } = readCertificate(crt);
    if (Date.parse(validTo) < Date.now())
        throw new ConfirmedError(`the talosconfig's certificate expired on ${validTo}. Give a newer one`);
}
