import type { Call, Methods } from ".";
import { charmUrl } from "./applications";
import { remoteEndpoints } from "./offers";
import { keyOf } from "./relations";
import { entityStatus, TIME, type Application, type Model, type Unit } from "./state";

const detailed = (status: string, info = "", life = "") => ({
    status,
    info,
    life,
    data: {},
    since: TIME,
    kind: "",
    version: "",
});

const JUJU_INFO = { name: "juju-info", interface: "juju-info", role: "provider", limit: 0 };

const objectOf = <Value>(entries: Iterable<[string, Value]>, show: (value: Value, key: string) => unknown) =>
    Object.fromEntries([...entries].map(([key, value]) => [key, show(value, key)]));

const lifeOf = ({ sim }: Call, dying: boolean) => (dying ? "dying" : sim.isJuju4 ? "alive" : "");

function workload(model: Model, { name, charm, config, build }: Application, started: boolean, isUpgraded = true) {
    if (!started) return detailed("waiting", "waiting for machine");
    if (config["fail-hook"]) return detailed("error", `hook failed: "${config["fail-hook"]}"`);
    if (build === "broken upgrade-charm" && isUpgraded) return detailed("error", 'hook failed: "upgrade-charm"');
    const isMet =
        !charm.needs ||
        model
            .relationsOf(name)
            .some(({ endpoints }) => endpoints.some((end) => end.application === name && end.name === charm.needs));
    return isMet ? detailed("active") : detailed("blocked", `missing integration ${charm.needs}`);
}

const partners = (model: Model, name: string) =>
    model
        .relationsOf(name)
        .flatMap(({ endpoints }) => endpoints.map((end) => model.applications.get(end.application)))
        .filter((other) => other && other.name !== name);

function unitStatus(call: Call, application: Application, unit: Unit, name: string) {
    const attached = application.charm.subordinate
        ? []
        : partners(call.model, application.name).filter((other) => other.charm.subordinate);
    return {
        ...{
            machine: unit.machine,
            charm: unit.oldCharm ?? "",
            leader: name === [...application.units.keys()][0],
            "opened-ports": null,
            "public-address": "",
            "workload-version": "",
        },
        "agent-status": detailed(unit.started ? "idle" : "allocating", "", lifeOf(call, unit.dying)),
        "workload-status": workload(call.model, application, unit.started, !unit.oldCharm),
        subordinates: Object.fromEntries(
            attached.map((other) => [`${other.name}/${name.split("/")[1]}`, unitStatus(call, other, unit, name)]),
        ),
    };
}

function applicationStatus(call: Call, application: Application) {
    const { sim, model } = call;
    const { charm, channel, revision, base, exposed, bindings, units } = application;
    return {
        ...{
            "can-upgrade-to": "",
            "charm-profile": "",
            "charm-version": "",
            "public-address": "",
            "workload-version": "",
            relations: {},
        },
        ...{
            charm: charmUrl(application),
            "charm-channel": application.build === undefined ? channel : undefined,
            "charm-rev": revision,
            base,
            "endpoint-bindings": bindings,
        },
        ...{
            exposed: Object.keys(exposed).length > 0,
            "exposed-endpoints": exposed,
            life: lifeOf(call, application.dying),
        },
        "meter-statuses": sim.isJuju4 ? undefined : null,
        int: application.scale || undefined,
        status: workload(
            model,
            application,
            [...units.values()].every((unit) => unit.started),
        ),
        "subordinate-to": charm.subordinate ? partners(model, application.name).map((other) => other.name) : null,
        units: units.size > 0 ? objectOf(units, (unit, name) => unitStatus(call, application, unit, name)) : null,
    };
}

function machinesOn(call: Call, host: string) {
    const hosted = [...call.model.machines].filter(([id]) => id.split("/").slice(0, -2).join("/") === host);
    return objectOf(hosted, ({ base, started, dying }, id) => ({
        ...{
            id,
            base,
            constraints: "",
            "display-name": "",
            "dns-name": "",
            hardware: "",
            jobs: ["JobHostUnits"],
            "has-vote": false,
            "wants-vote": false,
        },
        ...(started
            ? { "instance-id": `juju-${id}`, hostname: `juju-${id}`, "ip-addresses": ["192.0.2.10"] }
            : { "instance-id": "pending" }),
        "agent-status": detailed(started ? "started" : "pending", "", lifeOf(call, dying)),
        "instance-status": detailed(started ? "running" : "pending"),
        "modification-status": detailed("idle"),
        containers: machinesOn(call, id),
    }));
}

export const status: Methods = {
    "Client.FullStatus"(params, call) {
        const { sim, model } = call;
        const detached = {
            "storage-tag": "storage-data-0",
            "owner-tag": "",
            kind: 2,
            persistent: true,
            status: entityStatus("detached"),
        };
        return {
            model: {
                ...{
                    name: model.name,
                    type: model.type,
                    "cloud-tag": `cloud-${model.cloud}`,
                    region: model.region,
                    "available-version": "",
                },
                ...{ version: sim.isJuju4 ? "4.0.12" : "3.6.25", "model-status": detailed("available") },
                ...(!sim.isJuju4 && { sla: "unsupported", "meter-status": { color: "", message: "" } }),
            },
            applications: objectOf(model.applications, (application) => applicationStatus(call, application)),
            machines: machinesOn(call, ""),
            offers: objectOf(model.offers, (offer) => ({
                ...{ "offer-name": offer.name, "application-name": offer.application, charm: "" },
                ...{
                    "total-connected-count": offer.connections.size,
                    "active-connected-count": offer.connections.size,
                },
                endpoints: Object.fromEntries(remoteEndpoints(offer).map((endpoint) => [endpoint.name, endpoint])),
            })),
            "remote-applications": objectOf(model.saas, (saas) => ({
                ...{
                    "offer-url": saas.url,
                    "offer-name": saas.name,
                    endpoints: [...remoteEndpoints(saas.offer), ...(sim.isJuju4 ? [JUJU_INFO] : [])],
                    relations: {},
                },
                life: saas.terminated ? "dead" : lifeOf(call, saas.dying),
                status: detailed(saas.terminated ? "terminated" : "active"),
            })),
            relations:
                model.relations.size === 0
                    ? null
                    : [...model.relations].map(({ id, endpoints, status }) => ({
                          ...{
                              id,
                              key: keyOf(endpoints),
                              interface: endpoints[0].interface,
                              scope: "global",
                              status: detailed(status),
                          },
                          endpoints: endpoints.map(({ application, name, role }) => ({
                              application,
                              name,
                              role,
                              subordinate: false,
                          })),
                      })),
            storage: params["include-storage"] && model.hasDetachedStorage ? [detached] : undefined,
            branches: {},
            "controller-timestamp": TIME,
        };
    },
};
