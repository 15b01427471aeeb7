import type { Observe } from "../../../core/definition";
import { PassingError } from "../../../util/errors";
import type { Elsewhere } from "../../client/client";
import type { NodeApi } from "../../client/node-api";
import { registrationOf } from "../../cluster/drain";
import { etcdStateOf, membershipOf } from "../../cluster/etcd";
import { controlPlanePods } from "../../cluster/pods";
import { apiServersKnownTo, etcdToJoin } from "../../cluster/roll-call";
import { minorOf } from "../../config/versions";
import type { TalosClient } from "../../system";
import { wordsOf } from "./boot";
import { factsOf, goalOf } from "./goal";
import { FIRST_APPLY } from "./install";
import { harmOfLeading, readApiServers } from "./kubernetes";
import { remember } from "./remember";
import type { MachineAttempt, MachineShape, Reading, Want } from "./shape";

/** The first minors that have the upgrade calls that do not drain, and that tell why an install failed. */
const [LIFECYCLE_CALLS, INSTALL_STATUS] = [13, 14];

/** The address that a node had in maintenance may be another machine's by now. */
function elsewhere({ node, maintenanceAddress: address }: Want, attempt: MachineAttempt): Elsewhere | undefined {
    if (!address || address === node) return undefined;
    const { memo, notes, before, resumed, done } = attempt;
    const isExpectedThere = notes.isResetting || ((!before || resumed) && !done.has(FIRST_APPLY));
    if (memo.hardwareId) return { address, isTheMachine: async (api) => (await api.hardwareId()) === memo.hardwareId };
    return isExpectedThere ? { address, isTheMachine: () => Promise.resolve(true) } : undefined;
}

type Reader = (api: NodeApi) => Promise<Reading>;

/** Nothing for a node in maintenance. */
export async function probe(client: TalosClient, want: Want, attempt: MachineAttempt, reader: Reader) {
    if (want.config) goalOf(want).secrets.forEach((secret) => attempt.conceal(secret));
    const found = await client.probe(want, reader, elsewhere(want, attempt));
    if (!("inMaintenanceAt" in found)) return found;
    attempt.notes.inMaintenanceAt = found.inMaintenanceAt;
    return undefined;
}

/** The node alone, which is all that `get` and a delete need. */
export const lookUp: Observe<MachineShape> = (client, want, attempt) =>
    probe(client, want, attempt, (api) => readNode(api, want));

export async function observe(client: TalosClient, want: Want, attempt: MachineAttempt) {
    const seen = await probe(client, want, attempt, (api) => readInFull(api, want, attempt));
    if (!seen) return undefined;
    if (want.controlPlanes.length > 0 && !want.force) seen.joining = await askPeers(client, want, seen, attempt);
    if (harmOfLeading(want, seen)) seen.apiServers = await readApiServers(client, want);
    remember(seen, want, attempt);
    return seen;
}

/** Asks the other control planes about one that is new. */
async function askPeers(client: TalosClient, want: Want, seen: Reading, { notes, resumed }: MachineAttempt) {
    if (seen.etcd === "none") return (await etcdToJoin(client, want)) ?? seen.joining;
    if (!seen.membership || (notes.inMaintenanceAt === undefined && !resumed)) return undefined;
    // etcd may have let it in beside the member whose place it takes.
    const { stale } = (await etcdToJoin(client, want)) ?? {};
    return stale && stale.member.id !== seen.membership.self?.id ? { stale } : undefined;
}

async function readNode(api: NodeApi, want: Want): Promise<Reading> {
    const bootId = await api.bootId();
    const [status, identity, system, { id: schematic, kernelArgs: schematicArgs }, active, saved] = await Promise.all([
        api.status(),
        api.identity(),
        api.system(),
        api.schematicInfo(),
        api.config("active"),
        api.config("saved"),
    ]);
    if (active === undefined) throw new PassingError("it has not yet loaded its config");
    const seen: Reading = {
        ...status,
        ...system,
        identity,
        bootId,
        schematic,
        schematicArgs,
        active,
        saved,
        etcd: undefined,
    };
    if (want.maintenanceAddress) seen.hardwareId = await api.hardwareId();
    if (factsOf(seen, want).isControlPlane ?? goalOf(want).isControlPlane) seen.etcd = await etcdStateOf(api);
    if (seen.etcd === "healthy") seen.membership = await membershipOf(api);
    return seen;
}

async function readInFull(api: NodeApi, want: Want, { memo, before }: MachineAttempt): Promise<Reading> {
    const [seen, firmware] = await Promise.all([readNode(api, want), api.firmware()]);
    seen.firmware = firmware;
    const configs = [want.config, seen.active, before?.inputs.config ?? want.config];
    const declared = configs.flatMap((active) => factsOf({ active }, want).kernelArgs ?? []);
    if (declared.length > 0 || seen.schematicArgs?.length || memo.retiredArgs)
        seen.commandLine = wordsOf([await api.commandLine()]);
    if (minorOf(seen.version) >= LIFECYCLE_CALLS) seen.registration = await registrationOf(api);
    if (minorOf(seen.version) >= INSTALL_STATUS) seen.installError = await api.installError();
    if (seen.etcd === "healthy") seen.pods = await controlPlanePods(api);
    if (seen.etcd === "none" && (await apiServersKnownTo(api)).length > 0) seen.joining = {};
    return seen;
}
