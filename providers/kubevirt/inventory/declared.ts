/** An object as its people declared it, without what the cluster filled in. */
import { isBag, type Bag } from "../../util/values";
import { member, omit, type Declared, type Live } from "../objects/object";

/** Starting and stopping go through `virt-api`, so what that owns counts as declared. */
const CONTROLLERS = /^(virt-(controller|handler|operator)|cdi-|kube-controller-manager|kube-scheduler)/;
const BOOKKEEPING = /^(kubectl\.kubernetes\.io\/|kubevirt\.io\/(latest|storage)-observed|pulumi-confirmed)/;

export function asDeclared(object: Live): Declared {
    const { apiVersion, kind, metadata } = object;
    const records = metadata.managedFields
        ?.filter(({ manager = "", subresource }) => !subresource && !CONTROLLERS.test(manager))
        .map(({ fieldsV1 }) => fieldsV1 ?? {});
    const { metadata: meta, ...rest } = (records?.length ? owned(object, records) : object) as Bag;
    const marks = (key: string) => {
        const entries = Object.entries(member(meta, key) ?? {}).filter(([name]) => !BOOKKEEPING.test(name));
        return entries.length > 0 ? (Object.fromEntries(entries) as Record<string, string>) : undefined;
    };
    const { name, namespace } = metadata;
    const head = {
        apiVersion,
        kind,
        metadata: { name, namespace, labels: marks("labels"), annotations: marks("annotations") },
    };
    return { ...head, ...(withoutNulls(omit(rest, "status", "apiVersion", "kind")) as Bag) };
}

/** The fields that these records of managers list. A list is taken whole, and so is what is recorded whole. */
function owned(value: unknown, records: unknown[]): unknown {
    if (!isBag(value) || records.every((record) => Object.keys(record as Bag).length === 0)) return value;
    const entries = Object.entries(value).flatMap(([key, part]) => {
        const below = records.flatMap((record) => member(record, `f:${key}`) ?? []);
        return below.length > 0 ? [[key, owned(part, below)]] : [];
    });
    return Object.fromEntries(entries);
}

function withoutNulls(value: unknown): unknown {
    if (!isBag(value)) return Array.isArray(value) ? value.map(withoutNulls) : value;
    const entries = Object.entries(value).filter(([, part]) => part !== null);
    return Object.fromEntries(entries.map(([key, part]) => [key, withoutNulls(part)]));
}
