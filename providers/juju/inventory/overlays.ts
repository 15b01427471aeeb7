/** Lays a bundle's overlays over it, as Juju does. */
import type { Spot } from "../../util/spots";

/** An application's keys. Those whose values are merged key by key are in `maps` too. */
export class Fields extends Map<string, Spot> {
    readonly maps = new Map<string, Map<string, Spot>>();
}

export interface Bundle {
    top: Map<string, Spot>;
    applications: Map<string, Fields>;
    machines: Map<string, Spot>;
    saas: Map<string, Spot>;
    relations: Spot[];
}

const MERGED = ["options", "storage", "bindings", "resources", "offers", "exposed-endpoints"];
const TOP = ["name", "series", "default-base"];
/** These say nothing of what is deployed. */
const DESCRIPTIVE = ["bundle", "description", "docs", "issues", "source", "website", "tags"];

export function mergeBundle(documents: Spot[]): Bundle {
    const bundle: Bundle = {
        top: new Map(),
        applications: new Map(),
        machines: new Map(),
        saas: new Map(),
        relations: [],
    };
    for (const document of documents) {
        document.skipAllBut(...TOP, ...DESCRIPTIVE, "applications", "services", "machines", "saas", "relations");
        for (const key of TOP) if (document.get(key).isGiven) bundle.top.set(key, document.get(key));
        if (document.get("machines").isGiven) bundle.machines = new Map(document.get("machines").entries());
        for (const [name, spot] of [...document.get("applications").entries(), ...document.get("services").entries()]) {
            if (spot.isGiven)
                bundle.applications.set(name, overlay(bundle.applications.get(name) ?? new Fields(), spot));
            else remove(bundle, bundle.applications, name);
        }
        for (const [name, spot] of document.get("saas").entries()) {
            if (spot.isGiven) bundle.saas.set(name, spot);
            else remove(bundle, bundle.saas, name);
        }
        bundle.relations.push(...document.get("relations").items());
    }
    return bundle;
}

/** A key with no value takes away what was there. */
function layOver(into: Map<string, Spot>, spot: Spot): Map<string, Spot> {
    for (const [key, part] of spot.entries()) {
        if (part.isGiven) into.set(key, part);
        else into.delete(key);
    }
    return into;
}

function overlay(fields: Fields, application: Spot): Fields {
    layOver(fields, application);
    for (const [key, spot] of application.entries().filter(([one]) => MERGED.includes(one)))
        fields.maps.set(key, layOver((spot.isGiven && fields.maps.get(key)) || new Map<string, Spot>(), spot));
    return fields;
}

function remove(bundle: Bundle, from: Map<string, unknown>, name: string): void {
    from.delete(name);
    const uses = (relation: Spot) => relation.items().some((end) => end.text()?.split(":")[0] === name);
    bundle.relations = bundle.relations.filter((relation) => !uses(relation));
}
