/** A pool's source and target, between its inputs and libvirt's XML. */
import * as z from "../../util/zod";
import { element, textElement, xmlText, type Xml } from "../xml";

export const poolSource = z.strictObject({
    name: xmlText.optional(),
    hosts: z.array(z.strictObject({ name: xmlText, port: z.int().min(1).max(65535).optional() })).optional(),
    dir: xmlText.optional(),
    devices: z.array(xmlText).optional(),
    format: xmlText.optional(),
    auth: z
        .strictObject({ type: z.enum(["ceph", "chap"]), username: xmlText, secretUuid: z.guid().toLowerCase() })
        .optional(),
});

export const permissions = z.strictObject({
    mode: z
        .string()
        .regex(/^0?[0-7]{3}$/, 'must be octal text, like "0711"')
        .optional(),
    owner: z.int().min(0).optional(),
    group: z.int().min(0).optional(),
});

type Source = z.output<typeof poolSource>;

export interface PoolLayout {
    name: string;
    type: string;
    path?: string;
    source?: Source;
    permissions?: z.output<typeof permissions>;
}

export function permissionsXml(given: PoolLayout["permissions"]) {
    return (
        given &&
        element(
            "permissions",
            {},
            textElement("mode", given.mode),
            textElement("owner", given.owner),
            textElement("group", given.group),
        )
    );
}

export function poolXml({ name, type, path, source, permissions }: PoolLayout, uuid: string): string {
    const { auth } = source ?? {};
    return element(
        "pool",
        { type },
        textElement("name", name),
        textElement("uuid", uuid),
        source &&
            element(
                "source",
                {},
                source.hosts?.map((host) => element("host", host)),
                source.devices?.map((device) => element("device", { path: device })),
                source.dir !== undefined && element("dir", { path: source.dir }),
                textElement("name", source.name),
                source.format !== undefined && element("format", { type: source.format }),
                auth &&
                    element(
                        "auth",
                        { type: auth.type, username: auth.username },
                        element("secret", { uuid: auth.secretUuid }),
                    ),
            ),
        path !== undefined && element("target", {}, textElement("path", path), permissionsXml(permissions)),
    ).xml;
}

/** The live values of those source fields that are declared. */
export function liveSource(declared: Source, pool: Xml): Source {
    const auth = pool.find("source/auth");
    const live: Record<keyof Source, unknown> = {
        name: pool.text("source/name"),
        hosts: pool.all("source/host").map((host) => ({ name: host.text("@name"), port: host.number("@port") })),
        dir: pool.text("source/dir/@path"),
        devices: pool.all("source/device").map((device) => device.text("@path")),
        format: pool.text("source/format/@type"),
        auth: auth && {
            type: auth.text("@type"),
            username: auth.text("@username"),
            secretUuid: auth.text("secret/@uuid"),
        },
    };
    return Object.fromEntries(Object.entries(live).filter(([key]) => key in declared));
}
