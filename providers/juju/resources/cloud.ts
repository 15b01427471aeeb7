import type { Definition, Named, Shape } from "../../core/definition";
import { asJson, type Bag } from "../../util/values";
import { act, failed, settled } from "../../core/verdict";
import * as z from "../../util/zod";
import type { Controller } from "../client/controller";
import { unlessMissing } from "../client/refusal";
import { commonInputs, defined, fixed } from "../models/common";
import { controllerIntents } from "../models/intents";
import { clusterOf, kubeconfigInputs, kubeconfigProblem } from "../accounts/kubeconfig";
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

/** What is declared, in Juju's terms. */
function recordOf(want: Want): Bag {
    const cluster = want.kubeconfig === undefined ? undefined : clusterOf({ ...want, kubeconfig: want.kubeconfig });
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
    outputs: { name: "plain", type: "plain", endpoint: "plain", regionNames: "plain" },
    naming: { from: looseNameFrom, random: false },

    key: ({ name }) => name,
    locate: (name) => ({ name }),
    outputsInId: ["name"],
    intents: controllerIntents,

    observe: async (client, { name }) =>
        (
            await unlessMissing(
                client.one<{ cloud: CloudRecord }>("Cloud.Cloud", { entities: [{ tag: `cloud-${name}` }] }),
            )
        )?.cloud,
    judge(want, seen) {
        const { name, force } = want;
        const record = recordOf(want);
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
    judgeRemoval: ({ name }) =>
        act("remove the cloud", (client) =>
            unlessMissing(client.one("Cloud.RemoveClouds", { entities: [{ tag: `cloud-${name}` }] })),
        ),
    drift: (want, { endpoint = "" }) =>
        defined({ endpoint: (want.endpoint ?? endpoint) === endpoint ? undefined : endpoint }),
    describe: ({ name }, seen) => ({
        name,
        type: seen.type,
        endpoint: seen.endpoint ?? "",
        regionNames: (seen.regions ?? []).map((region) => region.name),
    }),
    sample: (want) => ({ regions: [{ name: "default" }], ...recordOf(want), type: typeOf(want) }),
};
