/** How KubeVirt's controller carries an edit of a VM over to its instance. */
import { isDeepStrictEqual } from "node:util";
import { isPluggable } from "./guest";
import { condition } from "./objects";

export interface Plan {
    /** The instance with what is plugged in or out. */
    instance?: object;
    /** Why the guest must be restarted. */
    restart?: string;
    failure?: string;
}

const namesOf = (items = []) => items.map(({ name }) => name);
const has = ({ status }, type: string) => status?.conditions?.some((one) => one.type === type);

/** The part of a spec that a running guest cannot take up. */
function fixedPart({ nodeSelector: _a, affinity: _b, tolerations: _c, ...spec }, booted) {
    const { domain, volumes = [], networks = [] } = spec;
    const { disks = [], interfaces = [] } = domain.devices;
    const isPlugged = ({ name }) => namesOf(volumes.filter(isPluggable)).includes(name);
    const wasThere = ({ name }) => namesOf(booted.domain.devices.interfaces).includes(name);
    const devices = {
        ...domain.devices,
        disks: disks.filter((one) => !isPlugged(one)),
        interfaces: interfaces.filter(wasThere).map(({ state: _state, ...card }) => card),
    };
    return {
        ...spec,
        volumes: volumes.filter((one) => !isPlugged(one)),
        networks: networks.filter(wasThere),
        domain: { ...domain, devices, cpu: { ...domain.cpu, sockets: 0 }, memory: { ...domain.memory, guest: 0 } },
    };
}

export function planUpdate(wanted, booted, instance): Plan {
    if (!isDeepStrictEqual(fixedPart(wanted, booted), fixedPart(booted, booted)))
        return { restart: "a non-live-updatable field was changed in the template spec" };
    if (instance.status?.phase !== "Running") return {};
    const next = structuredClone(instance);
    const { domain } = next.spec;
    const { sockets = domain.cpu.sockets } = wanted.domain.cpu ?? {};
    if (sockets < domain.cpu.sockets) return { restart: "Reduction of CPU socket count requires a restart" };
    domain.cpu.sockets = sockets;
    if (wanted.domain.memory?.guest !== domain.memory?.guest) {
        if (!has(instance, "LiveMigratable"))
            return { restart: "memory updated in template spec. Memory-hotplug is only available for migratable VMs" };
        if (has(instance, "HotMemoryChange")) return { failure: "another memory hotplug is in progress" };
        domain.memory = wanted.domain.memory;
        next.status.conditions.push(condition("HotMemoryChange", true));
    }
    next.spec.volumes = wanted.volumes;
    domain.devices.disks = wanted.domain.devices.disks;
    const isCarried = (card) => card.bridge || namesOf(domain.devices.interfaces).includes(card.name);
    const isGone = (card) => card.state === "absent" && !namesOf(instance.status.interfaces).includes(card.name);
    domain.devices.interfaces = wanted.domain.devices.interfaces?.filter((card) => isCarried(card) && !isGone(card));
    return isDeepStrictEqual(JSON.parse(JSON.stringify(next)), instance) ? {} : { instance: next };
}

/** The VM without the interfaces that are declared absent and have gone. Nothing if there are none. */
export function withoutUnplugged(vm, instance) {
    const next = structuredClone(vm);
    const { spec } = next.spec.template;
    const inUse = namesOf(instance?.spec.domain.devices.interfaces);
    const gone = namesOf(
        spec.domain.devices.interfaces?.filter(({ name, state }) => state === "absent" && !inUse.includes(name)),
    );
    if (gone.length === 0) return undefined;
    spec.domain.devices.interfaces = spec.domain.devices.interfaces.filter(({ name }) => !gone.includes(name));
    spec.networks = spec.networks.filter(({ name }) => !gone.includes(name));
    return next;
}
