/** A VM's `dataVolumeTemplates`: KubeVirt makes each volume once, ignores later edits, and deletes it with the VM. */
import { valuesAt, type Bag } from "../../util/values";
import type { Client } from "../client/client";
import { fingerprint } from "../objects/drift";
import { firstMismatch, withPlainQuantities } from "../objects/meaning";
import { CLAIM, DATA_VOLUME, INSTANCE, isOwnedBy, type Live, type Ref } from "../objects/object";

type Template = Bag & { metadata?: { name?: string; labels?: Bag; annotations?: Bag } };

/** By name, a fingerprint of the template that each volume was made from. */
export type Origins = Record<string, string>;

const templatesIn = (spec: unknown) => valuesAt(spec, "dataVolumeTemplates.*") as Template[];

export function originsIn(spec: unknown): Origins {
    const print = ({ spec, metadata }: Template) =>
        fingerprint(withPlainQuantities([spec, metadata?.labels ?? {}, metadata?.annotations ?? {}]));
    return Object.fromEntries(templatesIn(spec).map((template) => [template.metadata?.name ?? "", print(template)]));
}

/** Notes the templates of a spec that was applied. A volume that exists keeps its first one. */
export function recordOrigins(memo: { volumes?: Origins }, spec: unknown, vmExisted: boolean): void {
    const volumes = { ...originsIn(spec), ...(vmExisted && memo.volumes) };
    memo.volumes = Object.keys(volumes).length > 0 ? volumes : undefined;
}

export function editsTemplate(origins: Origins, spec: unknown): boolean {
    return Object.entries(originsIn(spec)).some(
        ([name, print]) => Object.hasOwn(origins, name) && origins[name] !== print,
    );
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
): Promise<Live | undefined> {
    const instance = await client.get({ ...vm, ...INSTANCE });
    if (isOwnedBy(instance, uid)) return instance;
    for (const name of volumes) {
        const volume = await client.get({ ...vm, ...DATA_VOLUME, name });
        if (isOwnedBy(volume, uid)) return volume;
        const claim = volume ? undefined : await client.get({ ...vm, ...CLAIM, name });
        if (claim?.metadata.ownerReferences?.some((owner) => owner.uid === uid || owner.kind === DATA_VOLUME.kind))
            return claim;
    }
    return undefined;
}
