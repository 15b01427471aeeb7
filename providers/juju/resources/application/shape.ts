import type { View } from "../../../core/attempt";
import type { Named } from "../../../core/definition";
import { allowDataLoss, field, secret } from "../../../core/fields";
import type { Verdict } from "../../../core/verdict";
import type { Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import { isPath } from "../../charms/content";
import { CHARM_NAME } from "../../charms/metadata";
import type { ApplicationStatus } from "../../client/wire";
import { fixed, inModelInputs, type InModel, type ModelMemo } from "../../models/common";
import type { Unit } from "../../models/units";
import { constraints, type Constraints } from "../../notation/constraints";
import { parseBase, parseChannel, parseStorage, type StorageDirective } from "../../notation/directives";
import { applicationName, validFor } from "../../notation/names";
import { settingsMap } from "../../notation/settings-map";
import { compareCharms, compareResources, type Files, type FilesMemo } from "./files";

/** Bundles write `ch:` before a name. */
const withoutSchema = (text: string) => text.replace(/^ch:/, "");

export const charmName = z
    .string()
    .refine(
        (text) => CHARM_NAME.test(withoutSchema(text)),
        'must be the name of a charm on Charmhub, like "postgresql"',
    )
    .transform(withoutSchema);

const charm = z
    .string()
    .refine(
        (text) => isPath(text) || CHARM_NAME.test(withoutSchema(text)),
        'must be the name of a charm on Charmhub, like "postgresql", or a file, like "./app.charm"',
    )
    .transform(withoutSchema);

/** Terraform writes a revision as text. */
const resource = z
    .union([z.int().min(0), z.string().min(1)])
    .transform((value) => (/^\d{1,9}$/.test(String(value)) ? Number(value) : value));

const registryLogin = z.strictObject({ username: z.string().min(1), password: secret(z.string()) });

const exposure = z.strictObject({
    cidrs: z.array(z.union([z.cidrv4(), z.cidrv6()], { error: "must be a CIDR" })).optional(),
    spaces: z.array(z.string()).optional(),
});

export const applicationInputs = z.strictObject({
    ...inModelInputs,
    name: fixed(applicationName).optional(),
    charm: field(charm, { onChange: "replace", compare: compareCharms }),
    channel: validFor(parseChannel).optional(),
    revision: z.int().min(0).optional(),
    base: validFor(parseBase).optional(),
    units: z.int().min(0).optional(),
    placement: z.array(z.string().min(1)).default([]),
    config: settingsMap,
    constraints,
    trust: z.boolean().default(false),
    expose: z.union([z.boolean(), z.record(z.string(), exposure)]).default(false),
    storage: z.record(z.string(), validFor(parseStorage)).default({}),
    bindings: z.record(z.string(), z.string().min(1)).default({}),
    resources: field(z.record(z.string(), resource), { compare: compareResources }).default({}),
    registryCredentials: z.record(z.string().min(1), registryLogin).default({}),
    waitForActive: z.boolean().default(false),
    destroyStorage: z.boolean().default(false),
    force: z.boolean().default(false),
    allowDataLoss,
});

export type Want = Named<typeof applicationInputs>;

export interface CharmResource {
    name: string;
    type: string;
    path: string;
    origin: string;
    revision: number;
    /** SHA-384, in base 64. */
    fingerprint: string | null;
}

export interface Seen {
    status: ApplicationStatus;
    units: Unit[];
    /** With other applications, each like "db:database web:db". */
    relations: string[];
    isKubernetes: boolean;
    isJuju4: boolean;
    isSubordinate: boolean;
    config: Bag;
    trust: boolean;
    constraints: Constraints;
    /** Nothing on a controller too old to show or change it. */
    storage?: Record<string, StorageDirective>;
    resources: CharmResource[];
    /** For each machine that it is on, all the units and containers there. */
    hosts: Record<string, string[]>;
    files: Files;
    /** Only `get` reads this. */
    declarable?: Declarable;
}

/** The inputs that have no other output, as a program would declare them. */
export interface Declarable {
    config: Record<string, string | number | boolean>;
    constraints: string;
    trust: boolean;
    expose: Want["expose"];
    storage: Record<string, string>;
    bindings: Record<string, string>;
    resources: Record<string, number | string>;
    placement: string[];
}

export interface ApplicationShape extends InModel {
    want: Want;
    seen: Seen;
    outputs: Declarable & {
        name: string;
        charm: string;
        channel: string;
        revision: number;
        base: string;
        units: number;
    };
    memo: ModelMemo &
        FilesMemo & {
            config?: string[];
            constraints?: string[];
            bindings?: string[];
            /** The most units that an update which has not finished has known of. */
            units?: number;
            /** The directives in force, where the controller cannot show them. */
            storage?: Record<string, string>;
        };
    notes: {
        /** How many units it had at the first reading. */
        found: number;
        /** The local charm that this operation has sent. */
        uploaded: { url: string; digest: string };
    };
}

/** One side of an application. Its verdict is nothing when that side is as declared. */
export interface Aspect {
    judge(want: Want, seen: Seen, view: View<ApplicationShape>): Verdict<ApplicationShape> | undefined;
    drift(want: Want, seen: Seen): Partial<Record<keyof Want, unknown>>;
}
