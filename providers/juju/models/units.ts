/** What status says of an application's units. */
import { SECOND } from "../../util/time";
import { failed, type Failed } from "../../core/verdict";
import { inWords, isAlive, type Status, type UnitStatus } from "../client/wire";

/** Juju runs a failed hook again after 5, 10 and 20 seconds, and many charms count on it. */
const HOOK_RETRIES = 45 * SECOND;

export interface Unit extends UnitStatus {
    name: string;
}

/** In the order in which they were added. A subordinate's are listed under their principals. */
export function unitsOf({ applications }: Status, application: string): Unit[] {
    const own = applications.get(application);
    const hosts = own?.["subordinate-to"]?.length ? own["subordinate-to"].map((name) => applications.get(name)) : [own];
    return hosts
        .flatMap((host) => Object.entries(host?.units ?? {}))
        .flatMap((entry) => [entry, ...Object.entries(entry[1].subordinates ?? {})])
        .filter(([name]) => name.startsWith(`${application}/`))
        .map(([name, unit]) => ({ ...unit, name }))
        .sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
}

export const unitTag = (name: string): string => `unit-${name.replace("/", "-")}`;

/** The units and containers on a machine. */
export function tenantsOf({ applications, machines }: Status, id: string): string[] {
    const units = [...applications.values()].flatMap((application) => Object.entries(application.units ?? {}));
    const containers = Object.keys(machines.get(id)?.containers ?? {});
    return [...units.filter(([, unit]) => unit.machine === id).map(([name]) => name), ...containers];
}

export const isStaying = (unit: Unit): boolean => isAlive(unit["agent-status"].life);

export function hookFailure(units: Unit[]): Failed | undefined {
    const failures = units.flatMap((unit) => {
        const error = [unit["workload-status"], unit["agent-status"]].find(({ status }) => status === "error");
        return error ? [`unit ${unit.name} is in ${inWords(error)}`] : [];
    });
    if (failures.length === 0) return undefined;
    return failed(`${failures.join("; ")}. See \`juju debug-log\`, then \`juju resolved\``, { grace: HOOK_RETRIES });
}

/** Why not all units are idle in one of these statuses. Nothing if they are. */
export function whyNotReady(units: Unit[], statuses = ["active"]): string | undefined {
    for (const { name, charm, "workload-status": workload, "agent-status": agent } of units) {
        if (charm) return `unit ${name} still runs ${charm}`;
        if (!statuses.includes(workload.status)) return `unit ${name} is ${inWords(workload)}`;
        if (agent.status !== "idle") return `the agent of unit ${name} is ${inWords(agent)}`;
    }
    return undefined;
}
