/** Every field of Butane, once: its type, when it came, and how it merges. Names are spelled as in Ignition. */

export interface Field<Value = unknown> {
    kind: "text" | "bytes" | "integer" | "boolean" | "list" | "object";
    /** The first `Dialect.revision` that has it. */
    since?: number;
    fcosOnly?: boolean;
    required?: boolean;
    fields?: Record<string, Field>;
    item?: Field;
    /** What tells a list's items apart. A list without one may repeat items, and merges by appending. */
    identity?(item: unknown): unknown;
    /** For the type only. */
    readonly value?: Value;
}

type ValueOf<F> = F extends Field<infer Value> ? Value : never;

const text: Field<string> = { kind: "text" };
const bytes: Field<Buffer> = { kind: "bytes" };
const integer: Field<number> = { kind: "integer" };
const boolean: Field<boolean> = { kind: "boolean" };

function object<Fields extends Record<string, Field>>(
    fields: Fields,
): Field<{ [Name in keyof Fields]?: ValueOf<Fields[Name]> }> {
    return { kind: "object", fields };
}

function list<Item>(item: Field<Item>, identity?: (item: Item) => unknown): Field<Item[]> {
    return { kind: "list", item, identity };
}

const since = <V>(revision: number, field: Field<V>): Field<V> => ({ ...field, since: revision });
const required = <V>(field: Field<V>): Field<V> => ({ ...field, required: true });
const fcosOnly = <V>(field: Field<V>): Field<V> => ({ ...field, fcosOnly: true });

const texts = list(text);
const uniqueTexts = list(text, (item) => item);
const byName = ({ name }: { name?: string }) => name;
const byPath = ({ path }: { path?: string }) => path;
const byDevice = ({ device }: { device?: string }) => device;
const bySource = ({ source }: { source?: string }) => source;

const resourceFields = {
    source: text,
    inline: bytes,
    local: since(1, text),
    compression: text,
    httpHeaders: since(1, list(object({ name: required(text), value: text }), byName)),
    verification: object({ hash: text }),
};
const resource = object(resourceFields);
/** At first, configs and certificates could only be fetched. */
const reference = object({ ...resourceFields, inline: since(1, bytes), compression: since(1, text) });

const ignition = object({
    config: object({ merge: list(reference, bySource), replace: reference }),
    timeouts: object({ httpResponseHeaders: integer, httpTotal: integer }),
    security: object({ tls: object({ certificateAuthorities: list(reference, bySource) }) }),
    proxy: since(1, object({ httpProxy: text, httpsProxy: text, noProxy: uniqueTexts })),
});

const partition = object({
    label: text,
    number: integer,
    sizeMiB: integer,
    startMiB: integer,
    typeGuid: text,
    guid: text,
    wipePartitionEntry: boolean,
    shouldExist: boolean,
    resize: since(2, boolean),
});

const disk = object({
    device: required(text),
    wipeTable: boolean,
    partitions: list(partition, ({ number, label }) => number || label),
});

const raid = object({
    name: required(text),
    level: required(text),
    devices: required(uniqueTexts),
    spares: integer,
    options: texts,
});

const filesystem = object({
    device: required(text),
    format: text,
    path: text,
    wipeFilesystem: boolean,
    label: text,
    uuid: text,
    options: texts,
    mountOptions: since(1, texts),
    withMountUnit: since(1, boolean),
});

const owner = object({ id: integer, name: text });
const nodeFields = { path: required(text), overwrite: boolean, user: owner, group: owner };
const file = object({ ...nodeFields, contents: resource, append: list(resource), mode: integer });
const directory = object({ ...nodeFields, mode: integer });
const link = object({ ...nodeFields, target: required(text), hard: boolean });

const tree = object({
    local: required(text),
    path: text,
    fileMode: since(7, integer),
    dirMode: since(7, integer),
    user: since(7, owner),
    group: since(7, owner),
});

const tang = object({ url: required(text), thumbprint: required(text), advertisement: since(5, text) });
const pinFields = { tang: list(tang, ({ url }) => url), tpm2: boolean, threshold: integer };
const cex = since(6, object({ enabled: boolean }));

const luks = object({
    name: required(text),
    device: required(text),
    keyFile: resource,
    label: text,
    uuid: text,
    options: texts,
    discard: since(5, boolean),
    openOptions: since(5, uniqueTexts),
    wipeVolume: boolean,
    clevis: fcosOnly(object({ ...pinFields, custom: object({ pin: text, config: text, needsNetwork: boolean }) })),
    cex,
});

const storage = object({
    disks: list(disk, byDevice),
    raid: list(raid, byName),
    filesystems: list(filesystem, byDevice),
    files: list(file, byPath),
    directories: list(directory, byPath),
    links: list(link, byPath),
    luks: since(2, list(luks, byName)),
    trees: since(1, list(tree)),
});

const unitFileFields = { name: required(text), contents: text, contentsLocal: since(5, text) };
const unit = object({
    ...unitFileFields,
    enabled: boolean,
    mask: boolean,
    dropins: list(object(unitFileFields), byName),
});

const accountFields = { name: required(text), passwordHash: text, shouldExist: since(2, boolean), system: boolean };
const user = object({
    ...accountFields,
    sshAuthorizedKeys: uniqueTexts,
    sshAuthorizedKeysLocal: since(5, texts),
    uid: integer,
    gecos: text,
    homeDir: text,
    noCreateHome: boolean,
    primaryGroup: text,
    groups: uniqueTexts,
    noUserGroup: boolean,
    noLogInit: boolean,
    shell: text,
});

const bootDevice = object({
    layout: text,
    luks: object({ ...pinFields, device: since(6, text), discard: since(5, boolean), cex }),
    mirror: object({ devices: uniqueTexts }),
});

const grubUser = object({ name: required(text), passwordHash: required(text) });

export const CONFIG = object({
    variant: text,
    version: text,
    ignition,
    storage,
    systemd: object({ units: list(unit, byName) }),
    passwd: object({ users: list(user, byName), groups: list(object({ ...accountFields, gid: integer }), byName) }),
    kernelArguments: since(4, object({ shouldExist: uniqueTexts, shouldNotExist: uniqueTexts })),
    bootDevice: fcosOnly(since(3, bootDevice)),
    grub: fcosOnly(since(5, object({ users: list(grubUser, byName) }))),
});

/** Sibling lists that share their identities: a path is one kind of node, and an argument is wanted or not. */
export const RIVAL_LISTS = [
    ["files", "directories", "links"],
    ["shouldExist", "shouldNotExist"],
];

export type Config = ValueOf<typeof CONFIG>;
export type Storage = ValueOf<typeof storage>;
export type Resource = ValueOf<typeof resource>;
export type Disk = ValueOf<typeof disk>;
export type Partition = ValueOf<typeof partition>;
export type Raid = ValueOf<typeof raid>;
export type Filesystem = ValueOf<typeof filesystem>;
export type Luks = ValueOf<typeof luks>;
export type File = ValueOf<typeof file>;
export type Link = ValueOf<typeof link>;
export type Tree = ValueOf<typeof tree>;
export type Unit = ValueOf<typeof unit>;
export type BootDevice = ValueOf<typeof bootDevice>;

/** How Butane spells a field: `sizeMiB` is `size_mib`. */
export function butaneName(name: string): string {
    return name.replace(/MiB|[A-Z]/g, (word) => `_${word.toLowerCase()}`);
}

/** Other configs and certificate authorities: resources that mean nothing without a source. */
export function referencesIn({ ignition }: Config): Resource[] {
    return [...(ignition?.config?.merge ?? []), ...(ignition?.security?.tls?.certificateAuthorities ?? [])];
}

export function resourcesIn(config: Config): Resource[] {
    const { files = [], luks = [] } = config.storage ?? {};
    return [
        ...referencesIn(config),
        config.ignition?.config?.replace,
        ...files.flatMap(({ contents, append = [] }) => [contents, ...append]),
        ...luks.map(({ keyFile }) => keyFile),
    ].filter((resource) => resource !== undefined);
}
