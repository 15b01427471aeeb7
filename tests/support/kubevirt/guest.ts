/** What virt-handler reports of a guest that runs. The stand-in and the fake node share it. */
import { condition } from "./objects";
import { digestOf, hasTrait } from "./script";

const HOT_PLUGS = ["HotMemoryChange", "HotVCPUChange"];
/** virt-controller tests for them when it patches the conditions. */
const UNTIMED = { lastProbeTime: null, lastTransitionTime: null };

export const isPluggable = (volume): boolean => !!(volume.dataVolume ?? volume.persistentVolumeClaim)?.hotpluggable;

/** The instance's status once the guest has booted, and has taken up what it can of its spec. */
export function runningStatus(instance) {
    const { status } = instance;
    const isStalled = status.phase === "Running" && hasTrait(instance, "stalls");
    const own = {
        LiveMigratable: hasTrait(instance, "migratable"),
        AgentConnected: !hasTrait(instance, "no-agent"),
        Paused: hasTrait(instance, "paused"),
        ...(!isStalled && Object.fromEntries(HOT_PLUGS.map((type) => [type, false]))),
    };
    const kept = (status.conditions ?? []).filter(({ type }) => own[type] !== false);
    const added = Object.keys(own).filter((type) => own[type] && !kept.some((one) => one.type === type));
    const conditions = [...kept, ...added.map((type) => ({ ...condition(type, true), ...UNTIMED }))];
    return { ...status, phase: "Running", conditions, ...(!isStalled && hardwareOf(instance)) };
}

function hardwareOf({ metadata, spec: { domain, volumes = [] }, status }) {
    const { sockets, cores, threads } = domain.cpu ?? {};
    const guest = domain.memory?.guest;
    const host = 1 + (parseInt(digestOf(metadata.uid).slice(0, 4), 16) % 250);
    const cards = (domain.devices.interfaces ?? [{ name: "default" }]).filter(({ state }) => state !== "absent");
    const reported = status.volumeStatus ?? [];
    const volumeStatusOf = (volume) => ({
        target: "",
        ...reported.find(({ name }) => name === volume.name),
        name: volume.name,
        ...(isPluggable(volume) && { phase: "Ready", target: "sda" }),
    });
    return {
        currentCPUTopology: { sockets, cores, threads },
        memory: guest && { guestAtBoot: guest, ...status.memory, guestRequested: guest, guestCurrent: guest },
        volumeStatus: volumes.map(volumeStatusOf).sort((one, other) => (one.name < other.name ? -1 : 1)),
        interfaces: [
            ...cards.map(({ name, state = "up" }) => {
                const ipAddresses = ["fe80::1", `198.51.100.${host}`];
                const known = status.interfaces?.find((one) => one.name === name);
                return {
                    ...known,
                    name,
                    ipAddress: ipAddresses[0],
                    ipAddresses,
                    infoSource: "domain",
                    linkState: state,
                };
            }),
            { interfaceName: "docker0", ipAddress: "172.17.0.1", infoSource: "guest-agent" },
        ],
    };
}
