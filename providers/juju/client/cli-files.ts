/** The Juju CLI's own record of controllers and logins. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { ConfirmedError } from "../../util/errors";
import { parseArguments } from "../../util/parse";
import { expandHome, readTextFile } from "../../util/text";
import { readYaml } from "../../util/yaml";
import * as z from "../../util/zod";

// Read without YAML's types, so that a password of digits stays as it was written. An empty value is then "".
const mapOf = <Item extends z.ZodType>(item: Item) => z.preprocess((value) => value || {}, z.record(z.string(), item));

const controllersFile = z.object({
    "current-controller": z.string().optional(),
    controllers: mapOf(
        z.object({
            "api-endpoints": z.array(z.string()).default([]),
            "ca-cert": z.string().optional(),
            "proxy-config": z.unknown().optional(),
        }),
    ),
});

const accountsFile = z.object({
    controllers: mapOf(z.object({ user: z.string().optional(), password: z.string().optional() })),
});

const cookieJar = z.array(z.object({ Name: z.string(), Value: z.string(), Expires: z.string().optional() }));

/** Its value is a macaroon with its discharges, as JSON in base 64. */
export interface Cookie {
    name: string;
    value: string;
}

export interface CliController {
    addresses: string[];
    caCert?: string;
    isProxied: boolean;
    username?: string;
    password?: string;
    /** What `juju login` keeps in place of the password. Only those that have not expired. */
    cookies(): Cookie[];
}

function folder(): string {
    const { JUJU_DATA, XDG_DATA_HOME, APPDATA } = process.env;
    if (JUJU_DATA) return expandHome(JUJU_DATA);
    if (process.platform === "win32" && APPDATA) return path.join(APPDATA, "Juju");
    return path.join(XDG_DATA_HOME || path.join(homedir(), ".local/share"), "juju");
}

function read<Content>(name: string, schema: z.ZodType<Content>): Content {
    const file = path.join(folder(), name);
    const documents = existsSync(file) ? readYaml(readTextFile(file, "Juju's"), file, { schema: "failsafe" }) : [];
    if (documents.length > 1) throw new ConfirmedError(`${file} holds ${documents.length} documents; Juju writes one`);
    return parseArguments(file, schema, documents[0] ?? {});
}

export function macaroonsIn({ value }: Cookie): unknown[] | undefined {
    try {
        const macaroons: unknown = JSON.parse(Buffer.from(value, "base64").toString());
        return Array.isArray(macaroons) ? macaroons : undefined;
    } catch {
        return undefined;
    }
}

/** Each controller has a jar of its own. Go writes an empty one as null. */
function readCookies(controller: string): Cookie[] {
    const jar = z.preprocess((value): unknown => (Array.isArray(value) ? value : []), cookieJar);
    return read(path.join("cookies", `${controller}.json`), jar)
        .filter(({ Name, Expires = "" }) => Name.startsWith("macaroon-") && !(Date.parse(Expires) < Date.now()))
        .map(({ Name: name, Value: value }) => ({ name, value }))
        .filter((cookie) => /^[\w+/=-]+$/.test(cookie.name + cookie.value) && macaroonsIn(cookie));
}

export function hasCliFiles(): boolean {
    return existsSync(path.join(folder(), "controllers.yaml"));
}

/** The named controller, or the CLI's current one. */
export function readCliController(wanted: string | undefined): CliController {
    const { controllers, "current-controller": current } = read("controllers.yaml", controllersFile);
    const name = wanted ?? current;
    if (!name) {
        throw new ConfirmedError(
            "no Juju controller is configured. Give the connection input, or set juju:addresses in stack config or " +
                "JUJU_CONTROLLER_ADDRESSES, or choose one with `juju switch`",
        );
    }
    const controller = Object.hasOwn(controllers, name) ? controllers[name] : undefined;
    if (!controller?.["api-endpoints"].length) {
        const known = Object.keys(controllers).join(", ") || "none";
        throw new ConfirmedError(
            `the Juju CLI has no address for controller "${name}" in ${folder()}. It knows: ${known}`,
        );
    }
    const account = read("accounts.yaml", accountsFile).controllers[name];
    return {
        addresses: controller["api-endpoints"],
        caCert: controller["ca-cert"],
        username: account?.user,
        password: account?.password,
        isProxied: !!controller["proxy-config"],
        cookies: () => readCookies(name),
    };
}
