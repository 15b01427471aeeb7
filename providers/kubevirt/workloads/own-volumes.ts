/** A VM's `dataVolumeTemplates`: KubeVirt makes each volume once, ignores later edits, and deletes it with the VM. */
import { mapValues, valuesAt, type Bag } from "../../util/values";
import type { Client } from "../client/client";
import type { Waiter } from "../client/waiter";
import { fingerprint } from "../objects/drift";
import { firstMismatch, withPlainQuantities } from "../objects/meaning";
import { CLAIM, DATA_VOLUME, INSTANCE, isOwnedBy, refTo, type Live, type Ref } from "../objects/object";
import { growthTo, isRequested, type Growth } from "./expansion";
import { sizeIn, withSize } from "./volume-spec";

type Template = { spec?: Bag; metadata?: { name?: string; labels?: Bag; annotations?: Bag } };

/** By name, a fingerprint of the template that each volume was made from. */
export type Origins = Record<string, string>;

/** What state knows of each volume, by name. */
export interface VolumeMemo {
    volumes: Origins;
    /** The size in its origin. Early state has none, but there the inputs are still the origins. */
    sizes: Record<string, number>;
    /** The size that its claim was last seen to ask for, if that is more. A failed expansion does not move it. */
    grown: Record<string, number>;
}

const templatesIn = (spec: unknown) => valuesAt(spec, "dataVolumeTemplates.*") as Template[];
const byName = (spec: unknown) => Object.fromEntries(templatesIn(spec).map((one) => [one.metadata?.name ?? "", one]));

const printOf = ({ spec, metadata }: Template) =>
    fingerprint(withPlainQuantities([spec, metadata?.labels ?? {}, metadata?.annotations ?? {}]));

export const originsIn = (spec: unknown): Origins => mapValues(byName(spec), printOf);

export const sizesIn = (spec: unknown) => mapValues(byName(spec), (template) => sizeIn(template.spec));

/** Notes the templates of a spec that was applied. A volume that exists keeps its first one. */
export function recordOrigins(memo: Partial<VolumeMemo>, spec: unknown, vmExisted: boolean, previous?: unknown): void {
    const volumes = { ...originsIn(spec), ...(vmExisted && memo.volumes) };
    const sizes = { ...sizesIn(spec), ...(vmExisted && { ...sizesIn(previous), ...memo.sizes }) };
    for (const [name, template] of Object.entries(byName(spec)))
        if (volumes[name] === printOf(template)) sizes[name] = sizeIn(template.spec);
    const hasAny = Object.keys(volumes).length > 0;
    memo.volumes = hasAny ? volumes : undefined;
    memo.sizes = hasAny ? sizes : undefined;
    if (!vmExisted) memo.grown = undefined;
}

/** Whether a template has changed so that its volume would have to be made anew. Without `sizes`, none can grow. */
export function editsTemplate({ volumes = {}, sizes = {}, grown = {} }: Partial<VolumeMemo>, spec: unknown): boolean {
    return Object.entries(byName(spec)).some(([name, template]) => {
        if (!Object.hasOwn(volumes, name)) return false;
        const size = sizeIn(template.spec);
        if (size < (grown[name] ?? 0)) return true;
        const made = sizes[name] ?? 0;
        const asMade = made > 0 && size > made ? { ...template, spec: withSize(template.spec ?? {}, made) } : template;
        return ![template, asMade].map(printOf).includes(volumes[name] ?? "");
    });
}

/** The VM's own volumes that are declared larger than they were made. */
export interface Outgrown {
    growths: Growth[];
    /** Why one of them cannot grow. */
    obstacle?: string;
}

/** @param made The size that each was made with. */
export async function readOutgrown(
    client: Client,
    vm: Live<unknown>,
    spec: unknown,
    made: VolumeMemo["sizes"],
    waiter: Waiter,
): Promise<Outgrown> {
    const found: Outgrown = { growths: [] };
    for (const [name, size] of Object.entries(sizesIn(spec))) {
        if (size <= (made[name] ?? Infinity)) continue;
        const ref = { ...refTo(vm), name };
        const volume = await client.get({ ...ref, ...DATA_VOLUME }, waiter);
        if (!volume || size <= sizeIn(volume.spec)) continue;
        const growth = await growthTo(client, size, volume, await client.get({ ...ref, ...CLAIM }, waiter));
        const problem = isOwnedBy(volume, vm.metadata.uid) ? !growth && "has no claim yet" : "is not this VM's";
        if (problem) found.obstacle = `the DataVolume "${name}" cannot grow, since it ${problem}. Keep the old size`;
        else if (growth) found.growths.push(growth);
    }
    return found;
}

/** Notes the sizes that claims have come to ask for. From those there is no way back. */
export function recordGrown(memo: Partial<VolumeMemo>, spec: unknown, { growths }: Outgrown): void {
    for (const { name } of growths.filter(isRequested).map(({ claim }) => claim.metadata))
        memo.grown = { ...memo.grown, [name]: Math.max(sizesIn(spec)[name] ?? 0, memo.grown?.[name] ?? 0) };
}

/** The first declared field that the template of that name on an existing VM lacks. */
export function templateMismatch(spec: unknown, live: Live<unknown>): string | undefined {
    const mismatches = templatesIn(spec).map((template, index) => {
        const theirs = templatesIn(live.spec).find((one) => one.metadata?.name === template.metadata?.name);
        return theirs && firstMismatch(template.spec, theirs.spec, `spec.dataVolumeTemplates[${index}].spec`);
    });
    return mismatches.find(Boolean);
}

/** Something that belonged to a deleted VM and is still there. */
export async function findLeftover(
    client: Client,
    vm: Ref,
    uid: string | undefined,
    volumes: string[],
    waiter: Waiter,
): Promise<Live | undefined> {
    const instance = await client.get({ ...vm, ...INSTANCE }, waiter);
    if (isOwnedBy(instance, uid)) return instance;
    for (const name of volumes) {
        const volume = await client.get({ ...vm, ...DATA_VOLUME, name }, waiter);
        if (isOwnedBy(volume, uid)) return volume;
        const claim = volume ? undefined : await client.get({ ...vm, ...CLAIM, name }, waiter);
        if (claim?.metadata.ownerReferences?.some((owner) => owner.uid === uid || owner.kind === DATA_VOLUME.kind))
            return claim;
    }
    return undefined;
}
