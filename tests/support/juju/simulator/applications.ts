import { randomUUID } from "node:crypto";
import { mapValues } from "../../../../providers/util/values";
import type { Call, Methods } from ".";
import { OPTIONS, REVISIONS } from "../charms";
import { addMachine, releaseMachine } from "./contents";
import { removeOffer } from "./offers";
import { destroyRelation } from "./relations";
import { bulk, each, endpointsOf, fail, JujuError, notFound, TIME, untag, type Application } from "./state";

const DEFAULT_BASE = { name: "ubuntu", channel: "24.04/stable" };

export const charmUrl = ({ charmName, revision, build }: Pick<Application, "charmName" | "revision" | "build">) =>
    `${build === undefined ? "ch:amd64/" : "local:"}${charmName}-${revision}`;

const OWN_OPTIONS = ["juju-external-hostname", "kubernetes-service-type"];

const baseOf = (base) =>
    base?.name ? { name: base.name, channel: `${base.channel.split("/")[0]}/stable` } : DEFAULT_BASE;
const riskOf = (channel: string) => channel.split("/").find((part) => part in REVISIONS) ?? "stable";
const charmOf = ({ sim }: Call, name: string) =>
    sim.charms[name] ?? fail(new JujuError(`resolving with preferred channel: Name ${name} not found in the Store.`));

const hasOwnOptions = ({ sim, model }: Call) => model.type === "caas" && !sim.isJuju4;

function setConfig(call: Call, application: Application, config: Record<string, string>): void {
    for (const [key, text] of Object.entries(config)) {
        if (hasOwnOptions(call) && OWN_OPTIONS.includes(key)) {
            application.ownConfig[key] = text;
            continue;
        }
        const type =
            key === "trust" ? "boolean" : (OPTIONS[key] ?? fail(new JujuError(`unknown option "${key}"`))).type;
        const value = type === "string" ? text : type === "boolean" ? text === "true" : Number(text);
        if (Number.isNaN(value)) throw new JujuError(`option "${key}" expected ${type}, got "${text}"`);
        if (key === "trust") application.trust = value as boolean;
        else application.config[key] = value;
    }
}

function addUnits(call: Call, application: Application, count: number, placement = []): string[] {
    const { sim, model } = call;
    return Array.from({ length: count }, (_, at) => {
        const name = `${application.name}/${model.next(`application-${application.name}`)}`;
        const { scope, directive } = placement?.[at] ?? {};
        if (scope === "#" && model.machines.get(directive)?.dying !== false)
            throw sim.isJuju4
                ? new JujuError(`machine "${directive}" not started, please retry when started`)
                : notFound(`machine ${directive}`);
        const machine =
            model.type === "caas"
                ? ""
                : scope === "#"
                  ? directive
                  : addMachine(call, { base: application.base, placement: placement?.[at] });
        const unit = { machine, started: false, dying: false };
        application.units.set(name, unit);
        sim.later("start", () => (unit.started = true));
        return name;
    });
}

/** A unit whose hook has failed stays dying, unless it is forced. */
function destroyUnit(call: Call, application: Application, name: string, request): void {
    const [{ sim, model }, unit] = [call, application.units.get(name)];
    unit.dying = true;
    if (application.config["fail-hook"] && !request.force) return;
    sim.later("die", () => {
        model.hasDetachedStorage ||= Object.keys(application.storage).length > 0 && !request["destroy-storage"];
        application.units.delete(name);
        releaseMachine(call, unit.machine);
    });
}

function scaleTo(call: Call, application: Application, scale: number): void {
    application.scale = scale;
    call.sim.later("start", () => {
        const names = [...application.units.keys()];
        if (!application.dying) addUnits(call, application, Math.max(0, application.scale - names.length));
        for (const name of names.slice(application.scale)) application.units.delete(name);
    });
}

function deploy(request, call: Call) {
    const { model } = call;
    const { CharmName: charmName, ApplicationName: name, channel = "stable" } = request;
    const charm = charmOf(call, charmName);
    if (!request.DryRun && (model.applications.has(name) || model.saas.has(name))) {
        throw new JujuError(
            `cannot add application "${name}": application already exists`,
            call.sim.isJuju4 ? "" : "already exists",
        );
    }
    const count = request["num-units"] ?? 1;
    if (charm.subordinate && count > 1) throw new JujuError("subordinate application must be deployed without units");
    const application: Application = {
        ...{
            name,
            charmName,
            charm,
            channel,
            base: baseOf(request.base),
            revision: request.revision ?? REVISIONS[riskOf(channel)],
        },
        ...{
            dying: false,
            units: new Map(),
            scale: 0,
            build: request.build,
            config: {},
            ownConfig: {},
            exposed: {},
            bindings: {},
            trust: request.Trust ?? false,
            token: randomUUID(),
        },
        constraints: charm.subordinate ? {} : { arch: "amd64", ...request.Cons },
        storage: mapValues(request.Storage ?? request.storage ?? {}, ({ Pool, Size, Count }) => ({
            pool: Pool || "rootfs",
            size: Size || 1024,
            count: Count,
        })),
        resources: mapValues(charm.resources ?? {}, (_type, resource) => {
            const revision = Number(request.resources?.[resource] ?? 1);
            return Number.isNaN(revision)
                ? { origin: "upload", revision: 0, fingerprint: null }
                : { origin: "store", revision, fingerprint: null };
        }),
    };
    const bindings = request["endpoint-bindings"] ?? {};
    for (const endpoint of ["", ...endpointsOf(application).map((one) => one.name)])
        application.bindings[endpoint] = bindings[endpoint] ?? bindings[""] ?? "alpha";
    const info = { name, channel, revision: application.revision, architecture: "amd64", base: application.base };
    // Juju 4 looks at the config only once it is past the dry run.
    if (request.DryRun && call.sim.isJuju4) return info;
    const config = JSON.parse(request.ConfigYAML || "{}")[name] ?? {};
    if (call.sim.isJuju4 && typeof config.ratio === "string")
        throw new JujuError(`invalid application config: option "ratio" expected float, got "${config.ratio}"`);
    setConfig(call, application, config);
    if (request.DryRun) return info;
    if (model.type === "caas") scaleTo(call, application, count);
    else if (!charm.subordinate) addUnits(call, application, count, request.Placement);
    model.applications.set(name, application);
    return info;
}

function destroy(request, call: Call): void {
    const { sim, model } = call;
    const application = model.application(untag(request["application-tag"]));
    const offers = [...model.offers.values()].filter((offer) => offer.application === application.name);
    const consumers = offers.reduce((sum, offer) => sum + offer.connections.size, 0);
    if (consumers > 0 && !sim.isJuju4 && !request.force) {
        throw new JujuError(
            `cannot destroy application "${application.name}": application is used by ${consumers} consumer(s)`,
        );
    }
    application.dying = true;
    offers.forEach((offer) => removeOffer(sim, offer));
    for (const relation of model.relationsOf(application.name)) destroyRelation(sim, model, relation);
    for (const unit of application.units.keys()) destroyUnit(call, application, unit, request);
    if (application.config["fail-hook"] && !request.force) return;
    const finish = () => {
        if (application.units.size + model.relationsOf(application.name).length > 0) return sim.later("die", finish);
        if (model.applications.get(application.name) === application) model.applications.delete(application.name);
        for (const secret of model.secrets.values()) secret.grants.delete(application.name);
    };
    sim.later("die", finish);
}

function originOf({ channel, revision, base, charmName, build }: Application) {
    if (build !== undefined) return { source: "local", type: "charm", id: "", revision, architecture: "amd64", base };
    const track = channel.split("/").find((part) => !(part in REVISIONS));
    return {
        source: "charm-hub",
        type: "charm",
        id: `id-${charmName}`,
        track,
        risk: riskOf(channel),
        revision,
        architecture: "amd64",
        base,
    };
}

const byTag = ({ model }: Call, tag: string) => model.application(untag(tag));
const nameInUrl = (url: string) => /([^/:]+?)(-\d+)?$/.exec(url)[1];

export const applications: Methods = {
    async "Application.DeployFromRepository"({ Args }, call) {
        const blank = { Info: { name: "", channel: "", revision: 0, architecture: "" } };
        const results = await each(Args, (request) => ({ Info: deploy(request, call) }), blank);
        return {
            Results: results.map(({ Info, error }) => ({
                Info,
                Errors: error ? [error] : null,
                PendingResourceUploads: null,
            })),
        };
    },
    "Application.Deploy": ({ applications: requests }, call) =>
        bulk(requests, ({ "charm-url": url, "charm-origin": { base }, resources, ...request }) => {
            const build = call.model.uploads.get(url) ?? fail(notFound(`charm "${url}"`));
            if (
                Object.keys(resources ?? {}).length !==
                Object.keys(charmOf(call, nameInUrl(url)).resources ?? {}).length
            )
                throw new JujuError("not all pending resources for charm provided");
            const renamed = {
                ...{
                    CharmName: nameInUrl(url),
                    ApplicationName: request.application,
                    ConfigYAML: request["config-yaml"],
                },
                ...{ Cons: request.constraints, Placement: request.placement, Trust: request.config?.trust === "true" },
            };
            const revision = Number(url.split("-").at(-1));
            deploy({ ...request, ...renamed, base, build, revision, resources }, call);
        }),
    "Application.DestroyApplication": (params, call) => bulk(params.applications, (request) => destroy(request, call)),
    "Application.Get"(params, call) {
        const { name, charmName, channel, base, constraints, bindings, config, ownConfig, trust } =
            call.model.application(params.application);
        const options = mapValues(OPTIONS, (option: { default?: unknown }, key) => {
            const value = config[key] ?? option.default;
            return {
                ...option,
                value,
                source: value === undefined ? "unset" : value === option.default ? "default" : "user",
            };
        });
        const own = (hasOwnOptions(call) ? OWN_OPTIONS : []).map((key) => [
            key,
            { value: ownConfig[key], source: ownConfig[key] ? "user" : "unset" },
        ]);
        return {
            application: name,
            charm: charmName,
            channel,
            base,
            constraints,
            config: options,
            "endpoint-bindings": bindings,
            "application-config": { ...Object.fromEntries(own), trust: { value: trust } },
        };
    },
    "Application.ApplicationsInfo": ({ entities }, call) =>
        bulk(entities, ({ tag }) => {
            const { charm, dying, exposed } = byTag(call, tag);
            return {
                result: {
                    tag,
                    principal: !charm.subordinate,
                    exposed: Object.keys(exposed).length > 0,
                    remote: false,
                    life: dying ? "dying" : "alive",
                },
            };
        }),
    "Application.SetConfigs": ({ Args }, call) =>
        bulk(Args, ({ application, config }) => setConfig(call, call.model.application(application), config)),
    "Application.UnsetApplicationsConfig": ({ Args }, { model }) =>
        bulk(Args, ({ application, options }) => {
            const { config, ownConfig } = model.application(application);
            for (const values of [config, ownConfig]) for (const key of options) delete values[key];
        }),
    "Application.SetConstraints": ({ application, constraints }, { model }) =>
        void (model.application(application).constraints = constraints),
    "Application.Expose"(params, call) {
        const { exposed, ownConfig } = call.model.application(params.application);
        if (hasOwnOptions(call) && !ownConfig["juju-external-hostname"])
            throw new JujuError('cannot expose a container application without a "juju-external-hostname" value set');
        Object.assign(exposed, params["exposed-endpoints"] ?? { "": {} });
    },
    "Application.Unexpose"({ application, "exposed-endpoints": endpoints }, { model }) {
        const { exposed } = model.application(application);
        for (const endpoint of endpoints?.length ? endpoints : Object.keys(exposed)) delete exposed[endpoint];
    },
    "Application.MergeBindings": ({ args }, call) =>
        bulk(args, (change) => void Object.assign(byTag(call, change["application-tag"]).bindings, change.bindings)),
    "Application.GetApplicationStorage": ({ entities }, call) => ({
        results: entities.map(({ tag }) => ({ "storage-constraints": byTag(call, tag).storage, Error: null })),
    }),
    "Application.UpdateApplicationStorage": (params, call) =>
        bulk(params["storage-updates"], (update) => {
            if (call.sim.isJuju4) throw new JujuError("UpdateApplicationStorage not implemented", "not implemented");
            Object.assign(byTag(call, update["application-tag"]).storage, update["storage-constraints"]);
        }),
    "Application.UpdateApplicationBase": ({ args }, call) =>
        bulk(args, ({ tag, channel }) => void (byTag(call, tag.tag).base = baseOf({ name: "ubuntu", channel }))),
    "Application.AddUnits"(params, call) {
        if (call.model.type === "caas")
            throw new JujuError("adding units to a container-based model not supported", "not supported");
        return {
            units: addUnits(call, call.model.application(params.application), params["num-units"], params.placement),
        };
    },
    "Application.DestroyUnit": ({ units }, call) =>
        bulk(units, (request) => {
            const name = untag(request["unit-tag"]).replace(/-(\d+)$/, "/$1");
            const application = call.model.application(name.split("/")[0]);
            if (!application.units.has(name)) throw new JujuError(`unit "${name}" does not exist`);
            destroyUnit(call, application, name, request);
        }),
    "Application.ScaleApplications": (params, call) =>
        bulk(params.applications, (request) => scaleTo(call, byTag(call, request["application-tag"]), request.scale)),

    "Application.GetCharmURLOrigin"(params, { model }) {
        const application = model.application(params.application);
        return { url: charmUrl(application), "charm-origin": originOf(application) };
    },
    async "Charms.ResolveCharms"({ resolve }, call) {
        const blank = { url: "", "charm-origin": { source: "", type: "", id: "" }, "supported-bases": null };
        const resolveOne = ({ reference, "charm-origin": origin }) => {
            const charmName = nameInUrl(reference);
            charmOf(call, charmName);
            const revision = (origin.id ? undefined : origin.revision) ?? REVISIONS[origin.risk];
            return {
                url: charmUrl({ charmName, revision }),
                "charm-origin": { ...origin, revision, base: baseOf(origin.base) },
                "supported-bases": [baseOf(origin.base)],
            };
        };
        return { Results: await each(resolve, resolveOne, blank) };
    },
    "Charms.AddCharm"({ url, "charm-origin": origin }, { model }) {
        model.added.add(url);
        return { "charm-origin": { ...origin, id: `id-${nameInUrl(url)}`, hash: "ab" } };
    },
    "Charms.CharmInfo"({ url }, call) {
        const { sim, model } = call;
        const isDeployed = [...model.applications.values()].some((one) => charmUrl(one) === url);
        if (!isDeployed && !model.uploads.has(url) && !model.added.has(url)) throw notFound(`charm "${url}"`);
        const name = nameInUrl(url);
        const charm = sim.charms[name];
        const resources = mapValues(charm.resources ?? {}, (type, resource) => ({
            name: resource,
            type,
            path: resource,
            description: "",
        }));
        const relations = (role: string, interfaces = {}) =>
            mapValues(interfaces, (protocol, name) => ({
                name,
                role,
                interface: protocol,
                optional: false,
                limit: 0,
                scope: "global",
            }));
        const endpoints = {
            provides: relations("provider", charm.provides),
            requires: relations("requirer", charm.requires),
        };
        const meta = {
            name,
            summary: "",
            description: "",
            subordinate: charm.subordinate ?? false,
            resources,
            ...endpoints,
        };
        return { url, revision: 0, config: OPTIONS, meta };
    },
    "Application.SetCharm"(params, { sim, model }) {
        const { "charm-url": url, "charm-origin": origin, "resource-ids": ids } = params;
        const application = model.application(params.application);
        if (sim.isJuju4 && baseOf(origin.base).channel !== application.base.channel && !params["force-base"])
            throw new JujuError(`cannot set charm "${url}": incompatible base for charm`, "incompatible base");
        for (const unit of url === charmUrl(application) ? [] : application.units.values()) {
            unit.oldCharm = charmUrl(application);
            sim.later("start", () => delete unit.oldCharm);
        }
        Object.assign(application, {
            build: model.uploads.get(url),
            revision: origin.revision,
            channel: [origin.track, origin.risk].filter(Boolean).join("/"),
            base: baseOf(origin.base),
        });
        for (const [resource, id] of Object.entries<string>(ids ?? {}))
            application.resources[resource] = { origin: "store", revision: Number(untag(id)), fingerprint: null };
    },
    "Resources.AddPendingResources": ({ resources }) => ({
        "pending-ids": resources.map(
            ({ origin, revision }) => `pending-${origin === "upload" ? "upload" : revision < 0 ? 1 : revision}`,
        ),
    }),
    "Resources.ListResources": ({ entities }, call) =>
        bulk(entities, ({ tag }) => {
            const { name: application, charm, resources } = byTag(call, tag);
            const common = { application, size: 0, "pending-id": "", username: "", timestamp: TIME };
            const listed = Object.entries(resources).map(([name, resource]) => ({
                ...common,
                ...resource,
                name,
                id: `${application}/${name}`,
                type: charm.resources[name],
                path: name,
            }));
            return { resources: listed, "charm-store-resources": null, "unit-resources": null };
        }),
};
