/** What namespaces have, for `pulumi-confirmed import kubevirt`. */
import { Listed, mapParts, OutputOf, type Lister } from "../../core/inventory";
import { ConfirmedError } from "../../util/errors";
import { mapFewAtOnce } from "../../util/turns";
import type { Bag } from "../../util/values";
import type { Client } from "../client/client";
import { ignoring } from "../client/refusal";
import { DATA_VOLUME, isKind, qualifiedName, VIRTUAL_MACHINE, type Live, type Ref } from "../objects/object";
import { asDeclared } from "./declared";

export const list: Lister = async (namespaces, reach) => {
    const client = reach.client<Client>();
    if (namespaces.length === 0) throw new ConfirmedError("name the namespaces to import");
    if (!(await client.serves(VIRTUAL_MACHINE))) throw new ConfirmedError("KubeVirt is not installed in this cluster");
    const refs: Ref[] = [];
    for (const namespace of new Set(namespaces)) {
        const isThere = client.get({ apiVersion: "v1", kind: "Namespace", name: namespace }).then(Boolean);
        if ((await isThere.catch(ignoring(403))) === false)
            throw new ConfirmedError(`there is no namespace "${namespace}"`);
        for (const kind of [DATA_VOLUME, VIRTUAL_MACHINE]) {
            const free = (await client.all(kind, namespace)).filter(
                ({ metadata }) => !metadata.ownerReferences?.length,
            );
            refs.push(...free.map(({ metadata }) => ({ ...kind, name: metadata.name, namespace })));
        }
    }
    return listObjects(refs, reach);
};

export const handleOf = (ref: Pick<Ref, "kind" | "name" | "namespace">): string => `${ref.kind} ${qualifiedName(ref)}`;

/** Those of these objects that exist. */
export const listObjects: Lister<Ref[]> = async (refs, reach) => {
    const client = reach.client<Client>();
    const read = await mapFewAtOnce(refs, async (ref) => {
        const object = await client.get(ref);
        return object && !object.metadata.deletionTimestamp ? [listObject(object, ref)] : [];
    });
    const resources = read.flat();
    const volumes = new Map(resources.flatMap((one) => one.handles.map((handle) => [handle, one] as const)));
    for (const machine of resources.filter(({ token }) => token === "kubevirt:VirtualMachine")) {
        const { namespace } = machine.args.metadata as Live["metadata"];
        machine.args = mapParts(machine.args, (name, path) => {
            const namesVolume = /^spec.template.spec.volumes.\d+.(dataVolume.name|persistentVolumeClaim.claimName)$/;
            const volume =
                namesVolume.test(path.join(".")) &&
                volumes.get(handleOf({ ...DATA_VOLUME, name: String(name), namespace }));
            return volume ? new OutputOf(volume, "name", String(name)) : name;
        }) as Bag;
    }
    return { resources, notes: [] };
};

function listObject(object: Live, ref: Ref): Listed {
    const manifest = asDeclared(object);
    const { kind, metadata, spec } = manifest;
    const hasClass = [DATA_VOLUME, VIRTUAL_MACHINE].some((one) => isKind(one, object));
    const listed = hasClass
        ? new Listed(`kubevirt:${kind}`, metadata.name, { metadata, spec })
        : new Listed("kubevirt:Manifest", metadata.name, { manifest });
    const holdsData =
        isKind(object, DATA_VOLUME) ||
        /^(PersistentVolumeClaim|Namespace|Secret)$/.test(kind) ||
        !!(spec as Bag | undefined)?.dataVolumeTemplates;
    const handles = [handleOf({ kind, ...metadata }), handleOf(ref)];
    return listed.with({ handles, options: { protect: holdsData } });
}
