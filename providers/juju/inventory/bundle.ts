/** A `bundle.yaml` and its overlays, for `pulumi-confirmed convert`. */
import { Call, Listed, looksSecret, OutputOf, Withheld } from "../../core/inventory";
import type { Spot } from "../../util/spots";
import type { Bag } from "../../util/values";
import { mergeBundle, type Bundle, type Fields } from "./overlays";

const RELEASES = { trusty: "14.04", xenial: "16.04", bionic: "18.04", focal: "20.04", jammy: "22.04", noble: "24.04" };

/** @param inFolder Gives a path that the bundle names, as the program is to find it. */
export function convertBundle(documents: Spot[], inFolder: (path: string) => string): Listed[] {
    const bundle = mergeBundle(documents);
    const model = new Listed("juju:Model", bundle.top.get("name")?.text() ?? "bundle", {});
    const usualBase = baseOf(bundle.top, "default-base");
    const machines = new Map<string, Listed>();
    for (const [id, spot] of bundle.machines) {
        spot.skipAllBut("constraints", "series", "base");
        const base = baseOf(new Map(spot.entries())) ?? usualBase;
        const args = { model, base, constraints: spot.get("constraints").text() };
        machines.set(id, new Listed("juju:Machine", `machine-${id}`, args));
    }

    const ends = new Map<string, Listed>();
    const offers: Listed[] = [];
    for (const [name, fields] of bundle.applications) {
        const args = { model, name, ...applicationArgs(name, fields, machines, inFolder) };
        const application = new Listed("juju:Application", name, { ...args, base: baseOf(fields) ?? usualBase });
        ends.set(name, application);
        offers.push(
            ...[...(fields.maps.get("offers") ?? [])].flatMap((offer) => offerOf(model, application, ...offer)),
        );
    }
    for (const [name, spot] of bundle.saas) {
        spot.skipAllBut("url");
        ends.set(name, new Listed("juju:ConsumedOffer", name, { model, name, offer: spot.get("url").text() }));
    }
    return [model, ...machines.values(), ...ends.values(), ...offers, ...integrationsOf(bundle, model, ends)];
}

function baseOf(fields: Map<string, Spot>, key = "base"): string | undefined {
    const series = fields.get("series");
    const name = series?.text() ?? "kubernetes";
    const fromSeries = () =>
        Object.hasOwn(RELEASES, name)
            ? `ubuntu@${RELEASES[name as keyof typeof RELEASES]}`
            : name === "kubernetes"
              ? undefined
              : series?.skip("it is no long-term release of Ubuntu. Give a base");
    return fields.get(key)?.text() ?? fromSeries();
}

const CARRIED =
    `charm channel revision series base num_units scale to options constraints trust expose exposed-endpoints
    storage bindings resources offers`.split(/\s+/);

function applicationArgs(
    name: string,
    fields: Fields,
    machines: Map<string, Listed>,
    inFolder: (path: string) => string,
) {
    for (const [key, spot] of fields) if (!CARRIED.includes(key)) spot.skip("this package has no equivalent");
    const each = (key: string, map: (spot: Spot, key: string) => unknown): Bag =>
        Object.fromEntries(
            [...(fields.maps.get(key) ?? [])].map(([inner, spot]) => [
                inner,
                spot.isGiven ? map(spot, inner) : undefined,
            ]),
        );
    const units = (fields.get("num_units") ?? fields.get("scale"))?.count();
    const rules = each("exposed-endpoints", (rule) => {
        rule.skipAllBut("expose-to-cidrs", "expose-to-spaces");
        return { cidrs: rule.get("expose-to-cidrs").value, spaces: rule.get("expose-to-spaces").value };
    });
    const file = (path: string | undefined) => (path?.startsWith(".") ? inFolder(path) : path);
    return {
        charm: file(charmIn(fields.get("charm"))) ?? name,
        channel: fields.get("channel")?.text() ?? (fields.has("revision") ? "stable" : undefined),
        revision: fields.get("revision")?.count(),
        // As in Juju, no count means no units.
        units: units ?? 0,
        placement: placementOf(fields.get("to"), units ?? 0, machines),
        config: each("options", (spot, key) => optionOf(spot, name, key, inFolder)),
        constraints: fields.get("constraints")?.text(),
        trust: fields.get("trust")?.flag(),
        expose: Object.keys(rules).length > 0 ? rules : fields.get("expose")?.flag(),
        storage: each("storage", (spot) => spot.text()),
        bindings: each("bindings", (spot) => spot.text()),
        resources: each("resources", (spot) => (typeof spot.value === "number" ? spot.value : file(spot.text()))),
    };
}

function charmIn(spot: Spot | undefined): string | undefined {
    const text = spot?.text();
    const [, name] = /^cs:(?:.*\/)?(.+?)(?:-\d+)?$/.exec(text ?? "") ?? [];
    if (name) spot?.skip("the charm store is closed, so Charmhub's charm of that name stands in its place");
    return name ?? text?.replace(/^ch:/, "");
}

function optionOf(spot: Spot, application: string, key: string, inFolder: (path: string) => string): unknown {
    const { value } = spot;
    if (typeof value === "object") return spot.skip("an option must be a single value");
    const [, kind, path] = /^include-(file|base64):\/\/(.*)$/.exec(spot.text() ?? "") ?? [];
    if (path) return new Call("fs.readFileSync", inFolder(path), kind === "file" ? "utf8" : "base64");
    return looksSecret(key, value) ? new Withheld(`${application} ${key}`, value) : value;
}

function placementOf(to: Spot | undefined, units: number, machines: Map<string, Listed>): unknown[] {
    const spots = Array.isArray(to?.value) ? to.items() : to?.isGiven ? [to] : [];
    const directives = spots.map((spot) => {
        const [, container, id = ""] = /^(?:(lxd|kvm):)?(.*)$/s.exec(spot.text() ?? "") ?? [];
        const machine = machines.get(id);
        if (machine)
            return container ? new Call("pulumi.concat", `${container}:`, new OutputOf(machine, "machineId")) : machine;
        if (id === "new") return container;
        return /^(lxd|kvm)$|=/.test(id)
            ? id
            : spot.skip("units can be placed on a machine, but not beside another unit");
    });
    // Juju repeats the last one. Units that have none get a new machine, so those come last.
    const all = Array.from(
        { length: spots.length > 0 ? units : 0 },
        (_, at) => directives[Math.min(at, spots.length - 1)],
    );
    return all.filter((directive) => directive !== undefined);
}

function offerOf(model: Listed, application: Listed, name: string, spot: Spot): Listed[] {
    spot.skipAllBut("endpoints", "acl");
    const offer = new Listed("juju:Offer", name, { model, name, application, endpoints: spot.get("endpoints").value });
    const grants = spot.get("acl").entries();
    const grantOf = ([user, access]: [string, Spot]) =>
        new Listed("juju:OfferAccess", `${name}-${user}`, { offer, user, access: access.text() });
    return [offer, ...grants.map(grantOf)];
}

function integrationsOf({ relations }: Bundle, model: Listed, ends: Map<string, Listed>): Listed[] {
    const integrations = new Map<string, Listed>();
    for (const relation of relations) {
        const texts = relation.items().map((end) => end.text() ?? "");
        if (texts.length !== 2) throw relation.refusal("must have two endpoints");
        const parts = texts.map((text) => text.split(":"));
        const missing = parts.find(([name = ""]) => !ends.has(name));
        if (missing) {
            relation.skip(`the bundle has no application "${missing[0]}"`);
            continue;
        }
        const endpoints = parts.map(([name = "", endpoint]) => ({ application: ends.get(name), endpoint }));
        const label = parts.map(([name]) => name).join("-");
        integrations.set(texts.toSorted().join(" "), new Listed("juju:Integration", label, { model, endpoints }));
    }
    return [...integrations.values()];
}
