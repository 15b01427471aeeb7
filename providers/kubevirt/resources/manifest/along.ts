/** The data that goes along when an object is deleted. */
import type { View } from "../../../core/attempt";
import { discards, type Harm } from "../../../core/harm";
import { listSome, valuesAt } from "../../../util/values";
import type { Client } from "../../client/client";
import { ignoring } from "../../client/refusal";
import {
    CLAIM,
    CRD,
    DATA_VOLUME,
    FIELD_MANAGER,
    isKind,
    qualifiedName,
    type Kind,
    type Live,
} from "../../objects/object";
import { holdsData, type Manifest } from "./inputs";

const NAMESPACE: Kind = { apiVersion: "v1", kind: "Namespace" };

export const holdsOthers = (object: Kind): boolean => isKind(object, NAMESPACE) || isKind(object, CRD);

/** The claims in a namespace, or those that belong to the objects of a CRD's kind. */
export async function claimsWithin(client: Client, object: Live): Promise<Live[]> {
    if (!holdsOthers(object) || object.metadata.deletionTimestamp) return [];
    const isNamespace = isKind(object, NAMESPACE);
    // Who may not list them all cannot have this checked, which the manual says.
    const list = async (kind: Kind) =>
        (await client.all(kind, isNamespace ? object.metadata.name : undefined).catch(ignoring(403))) ?? [];
    const claims = (await list(CLAIM)).filter(({ metadata }) => !metadata.deletionTimestamp);
    if (isNamespace) return claims;
    const [kind] = valuesAt(object, "spec.names.kind");
    const ownersOf = (one: Live) => one.metadata.ownerReferences ?? [];
    const volumes = (await list(DATA_VOLUME)).filter((one) => ownersOf(one).some((owner) => owner.kind === kind));
    return claims.filter((claim) =>
        ownersOf(claim).some(
            (owner) => owner.kind === kind || volumes.some(({ metadata }) => metadata.uid === owner.uid),
        ),
    );
}

/** A claim that we applied, or that belongs to another object, is judged by its own resource when that is replaced. */
const mayGoFirst = ({ metadata }: Live) =>
    !!metadata.ownerReferences?.length || !!metadata.managedFields?.some(({ manager }) => manager === FIELD_MANAGER);

export function harmToClaims(claims: Live[]): Harm | undefined {
    if (claims.length === 0) return undefined;
    const names = claims.map(({ metadata }) => qualifiedName(metadata));
    return discards(`discard the claims ${listSome(names)}`, {
        needsConsent: true,
        mayGoFirst: claims.every(mayGoFirst),
    });
}

/**
 * An object of a `Manifests` is known by its name, so a rename is a delete and a create. It shows as an object with
 * data that leaves while a later one with data stays.
 */
export function harmOfRenaming({ manifest }: Manifest["want"], view: View<Manifest>): Harm | undefined {
    const at = view.logicalName.lastIndexOf(`/${manifest.kind}/`);
    if (at < 0 || !holdsData(manifest)) return undefined;
    const siblings = view
        .stack()
        .filter(({ logicalName }) => logicalName.startsWith(view.logicalName.slice(0, at + 1)));
    const successor = siblings.find(({ memo }) => Number(memo?.madeAt) > (view.memo.madeAt ?? 0));
    const isAgreed = siblings.some(
        ({ logicalName, declared }) => declared.allowDataLoss === true || logicalName === view.logicalName,
    );
    if (!successor || isAgreed) return undefined;
    return discards(`discard its data, and "${successor.logicalName}" looks like the same object renamed`, {
        needsConsent: true,
    });
}
