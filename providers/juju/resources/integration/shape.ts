import type { Attempt } from "../../../core/attempt";
import { field, type Comparison, type Effect, type Stored } from "../../../core/fields";
import * as z from "../../../util/zod";
import type { RelationStatus, Status } from "../../client/wire";
import { connection } from "../../connection";
import { duration, fixed, inModelInputs, type InModel, type ModelMemo } from "../../models/common";
import type { Consumption } from "../../models/saas";
import { applicationName, endpointName, isOfferUrl } from "../../notation/names";

const end = z
    .strictObject({
        application: applicationName.optional(),
        offer: z
            .string()
            .refine(
                (text) => isOfferUrl(text) || applicationName.safeParse(text).success,
                "must be an Offer, a ConsumedOffer, or a URL like owner/model.offer",
            )
            .optional(),
        endpoint: endpointName.optional(),
    })
    .refine(
        ({ application, offer }) => (application === undefined) !== (offer === undefined),
        "needs either application or offer",
    );

export const targetOf = ({ application, offer }: End): string => application ?? offer ?? "";

/** Swapping the two, or spelling out an endpoint that Juju chose, replaces nothing. */
function endpointsChange(before: End[], after: End[], key = ""): Effect {
    const text = (ends: End[]) => ends.map((end) => `${targetOf(end)} ${end.endpoint}`).join();
    if (text(before) === text(after)) return "none";
    const resolved = key.split(" ").map((end) => end.split(":"));
    const chosenFor = (end: End) =>
        (resolved.find(([name]) => name === targetOf(end)) ??
            resolved.find(([name]) => !before.some((one) => targetOf(one) === name)))?.[1];
    const stays = (end: End) =>
        before.some((one) => targetOf(one) === targetOf(end)) && (end.endpoint ?? chosenFor(end)) === chosenFor(end);
    return after.every(stays) ? "update" : "replace";
}

const compareEndpoints: Comparison<{ endpoints: End[] }, Stored<{ key: string }>> = (before, after, { outputs }) =>
    endpointsChange(before.endpoints, after.endpoints, outputs.key);

export const integrationInputs = z.strictObject({
    ...inModelInputs,
    endpoints: field(z.array(end).length(2, "must have two entries"), {
        onChange: "replace",
        compare: compareEndpoints,
    }),
    via: fixed(z.array(z.union([z.cidrv4(), z.cidrv6()], { error: "must be a CIDR" }))).default([]),
    offerConnection: connection,
    settleTime: duration.optional(),
    force: z.boolean().default(false),
});

export type Want = z.output<typeof integrationInputs>;
export type End = z.output<typeof end>;

/** An end as Juju names it: the application or SAAS, and its endpoint where that is known. */
export interface LocalEnd {
    application: string;
    name?: string;
}

/** The endpoints of a relation, sorted: "hydra:public-route traefik:traefik-route". */
export type Pair = string;

/** What is known of a relation that leads to another model. */
export interface Remote {
    /** Of the offer, as the SAAS has it. */
    url: string;
    /** The application on this side. */
    application: string;
    /** `owner/name` of the offering model. */
    offeringModel: string;
    /** All the application's relations into that model. Registering one can destroy the others, and only those. */
    relations: RelationStatus[];
    /** Why the offering side is not known to have all of them. */
    unregistered?: string;
    /** Whether the user is shown the connections of all their offers. */
    isWatched: boolean;
    /** Whether the offer has been consumed here more than once, so that registering ours can destroy the siblings. */
    isSkewed: boolean;
    /** The offer's connections from this model. */
    connections: number[];
}

/** One reading, which says much even while the relation is absent. */
export interface Survey {
    modelUuid: string;
    isJuju4: boolean;
    status: Status;
    /** Nothing until the offer has been consumed. */
    ends?: LocalEnd[];
    /** An end that the model does not have. */
    missing?: string;
    matches: RelationStatus[];
    consumption?: Consumption;
    remote?: Remote;
}

export interface IntegrationShape extends InModel {
    want: Want;
    seen: RelationStatus;
    outputs: { key: string; interface: string };
    memo: ModelMemo & {
        /** The id of a relation between the same endpoints that was dying when this one was to be made. */
        leaving?: number;
    };
    notes: {
        survey: Survey;
        /** The siblings that must be there when this operation ends. */
        keeps: Pair[];
        /** The offer's connections from before ours was added, and the operation's age then. */
        earlier: { connections: number[]; at: number };
        /** The offers behind those relations, at the last reading. */
        offerUrls: Set<string>;
        isSkewed: boolean;
        sawAbsence: boolean;
        /** What asking for the relation showed of one that was there already. */
        probed: "alive" | "made";
    };
}

export type IntegrationAttempt = Attempt<IntegrationShape>;

export const formatEnd = ({ application, name }: LocalEnd): string => (name ? `${application}:${name}` : application);

export const pairOf = ({ endpoints }: RelationStatus): Pair => endpoints.map(formatEnd).sort().join(" ");
