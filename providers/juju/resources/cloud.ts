import type { Shape } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { discards } from "../../core/harm";
import { act, failed, settled } from "../../core/verdict";
import { asJson, type Bag } from "../../util/values";
import * as z from "../../util/zod";
import { clusterOf, kubeconfigInputs, kubeconfigProblem } from "../accounts/kubeconfig";
import type { Controller } from "../client/controller";
import { unlessMissing } from "../client/refusal";
import { commonInputs, defined, fixed } from "../models/common";
import { controllerIntents } from "../models/intents";
import { cloudName, looseNameFrom } from "../notation/names";
import { juju } from "../system";

const endpoints = {
    endpoint: z.string().optional(),
    identityEndpoint: z.string().optional(),
    storageEndpoint: z.string().optional(),
};

export const cloudInputs = z.strictObject({
    ...commonInputs,
    ...kubeconfigInputs,
    ...endpoints,
    name: fixed(cloudName).optional(),
    type: fixed(z.string().min(1)).optional(),
    authTypes: z.array(z.string()).min(1).optional(),
    regions: z
        .array(z.strictObject({ name: z.string().min(1), ...endpoints }))
        .min(1)
        .optional(),
    caCertificates: z.array(z.string()).optional(),
    hostCloudRegion: fixed(z.string()).optional(),
    force: z.boolean().default(false),
});

type Want = Named<typeof cloudInputs>;

interface CloudRecord extends Bag {
    type: string;
    endpoint?: string;
    regions?: { name: string }[];
}

interface CloudShape extends Shape {
    want: Want;
    seen: CloudRecord;
    outputs: { name: string; type: string; endpoint: string; regionNames: string[] };
    client: Controller;
    /** It may come from a file. */
    notes: { cluster: Cluster };
}

const KUBERNETES_LOGINS = ["certificate", "clientcertificate", "oauth2", "oauth2withcert", "userpass"];

const typeOf = (want: Want) => want.type ?? "kubernetes";

function endpointsOf(from: Pick<Want, keyof typeof endpoints>) {
    return {
        endpoint: from.endpoint,
        "identity-endpoint": from.identityEndpoint,
        "storage-endpoint": from.storageEndpoint,
    };
}

type Cluster = ReturnType<typeof clusterOf>;

const clusterIn = ({ kubeconfig, context }: Want) =>
    kubeconfig === undefined ? undefined : clusterOf({ kubeconfig, context });

async function read(client: Controller, { name }: Want): Promise<CloudRecord | undefined> {
    const entities = [{ tag: `cloud-${name}` }];
    return (await unlessMissing(client.one<{ cloud: CloudRecord }>("Cloud.Cloud", { entities })))?.cloud;
}

/** What is declared, in Juju's terms. */
function recordOf(want: Want, cluster: Cluster | undefined): Bag {
    const isKubernetes = typeOf(want) === "kubernetes";
    return asJson({
        type: typeOf(want),
        ...endpointsOf({ ...want, endpoint: want.endpoint ?? cluster?.endpoint }),
        "auth-types": want.authTypes ?? (isKubernetes ? KUBERNETES_LOGINS : undefined),
        regions: want.regions?.map((region) => ({ name: region.name, ...endpointsOf(region) })),
        "ca-certificates": want.caCertificates ?? cluster?.caCertificates,
        "skip-tls-verify": cluster?.skipTlsVerify,
        "host-cloud-region": want.hostCloudRegion ?? (isKubernetes ? "other" : undefined),
    });
}

/** Juju leaves out what is empty, sorts lists, and fills in a region's endpoints. */
function holds(declared: unknown, live: unknown): boolean {
    if (Array.isArray(declared)) {
        const items = (live ?? []) as unknown[];
        return declared.length === items.length && declared.every((item) => items.some((one) => holds(item, one)));
    }
    if (typeof declared === "object" && declared)
        return Object.entries(declared).every(([key, value]) => holds(value, (live as Bag)[key]));
    return declared ? declared === live : !live;
}

export const cloud: Definition<CloudShape> = {
    token: "juju:Cloud",
    noun: "cloud",
    system: juju,
    inputs: cloudInputs,
    rules: [
        ({ type, kubeconfig }) =>
            type === undefined && kubeconfig === undefined
                ? { property: "type", reason: "is required without a kubeconfig" }
                : undefined,
        (want) => kubeconfigProblem(want, clusterOf),
    ],
    identity: {
        naming: { from: looseNameFrom, random: false },
        key: ({ name }) => name,
        locate: (name) => ({ name }),
    },
    recovery: { intents: controllerIntents },

    observe(client, want, { notes }) {
        notes.cluster ??= clusterIn(want);
        return read(client, want);
    },
    observeFor: { get: read },
    judge(want, seen, { notes }) {
        const { name, force } = want;
        const record = recordOf(want, notes.cluster);
        if (!seen)
            return act("add the cloud", (client) => client.call("Cloud.AddCloud", { name, cloud: record, force }));
        if (seen.type !== record.type) return failed(`its type is ${seen.type}, not ${typeOf(want)}`);
        // Juju cannot change where a Kubernetes cloud is hosted, and a default is no reason to try.
        const { "host-cloud-region": _fixed, ...changeable } = record;
        if (holds(changeable, seen)) return settled();
        return act("update the cloud", (client) =>
            client.one("Cloud.UpdateCloud", { clouds: [{ name, cloud: { ...seen, ...changeable } }] }),
        );
    },
    drift: (want, { endpoint = "" }) =>
        defined({ endpoint: (want.endpoint ?? endpoint) === endpoint ? undefined : endpoint }),
    describe: ({ name }, seen) => ({
        name,
        type: seen.type,
        endpoint: seen.endpoint ?? "",
        regionNames: (seen.regions ?? []).map((region) => region.name),
    }),
    removal: {
        observe: read,
        judge: ({ name }) =>
            act(
                "remove the cloud",
                (client) => unlessMissing(client.one("Cloud.RemoveClouds", { entities: [{ tag: `cloud-${name}` }] })),
                { harm: discards("remove the cloud, and its credentials") },
            ),
    },

    sdk: {
        outputs: { name: "in id", type: "plain", endpoint: "plain", regionNames: "plain" },
        sample: (want) => ({ regions: [{ name: "default" }], ...recordOf(want, clusterIn(want)), type: typeOf(want) }),
    },
};
