import type { Attempt } from "../../core/attempt";
import type { Definition, Named } from "../../core/definition";
import { discards } from "../../core/harm";
import { failed, pending, settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { stableAddress, stableHex } from "../../util/stable";
import { MINUTE } from "../../util/time";
import { inTurn } from "../../util/turns";
import * as z from "../../util/zod";
import type { ModelSession } from "../client/model";
import { hasCode, unlessMissing } from "../client/refusal";
import { inWords, isAlive, type MachineStatus, type Status } from "../client/wire";
import {
    actIn,
    chosenOnce,
    defined,
    fixed,
    goneInUpdate,
    idParts,
    inModelInputs,
    observeIn,
    placeIn,
    toModel,
    type InModel,
    type ModelMemo,
} from "../models/common";
import { intentsIn, mark } from "../models/intents";
import { tenantsOf } from "../models/units";
import { constraints, parseConstraints } from "../notation/constraints";
import {
    formatBase,
    isForCloud,
    isMachineId,
    isOnBase,
    parseBase,
    parsePlacement,
    parseStorage,
} from "../notation/directives";
import { looseNameFrom, validFor } from "../notation/names";
import { annotations, annotationsToSet, driftOf, managedKeys } from "../notation/settings-map";
import { juju } from "../system";

export const machineInputs = z.strictObject({
    ...inModelInputs,
    base: chosenOnce("base", validFor(parseBase), "replace"),
    constraints: fixed(constraints),
    placement: fixed(z.string().min(1)).optional(),
    disks: fixed(z.array(validFor(parseStorage))).default([]),
    machineId: chosenOnce("machineId", z.string().refine(isMachineId, 'must be like "3" or "3/lxd/0"'), "replace"),
    annotations,
    waitForStart: z.boolean().default(true),
    force: z.boolean().default(false),
});

type Want = Named<typeof machineInputs>;

interface MachineShape extends InModel {
    want: Want;
    seen: MachineStatus & { id: string; tenants: string[]; annotations: Record<string, string> };
    outputs: { machineId: string; base: string; instanceId: string; hostname: string; addresses: string[] };
    memo: ModelMemo & { annotations?: string[] };
    notes: { id: string };
}

/**
 * Juju numbers machines itself, and a request to add one can carry no mark. So until it is confirmed, an annotation
 * under the drawn name holds first "after <the machines that there were>", and then the machine's id.
 */
const CLAIM = mark("machine-");
const claimKey = ({ name }: Want) => CLAIM + name;

const tagOf = (id: string) => `machine-${id.replaceAll("/", "-")}`;

/** The machine that an earlier request made, whose answer was lost: one that is new, empty and claimed by no other. */
function madeEarlier(want: Want, status: Status, annotations: Record<string, string>): string | undefined {
    const claim = annotations[claimKey(want)];
    if (!claim?.startsWith("after")) return claim && status.machines.has(claim) ? claim : undefined;
    const claimed = Object.entries(annotations).flatMap(([key, id]) => (key.startsWith(CLAIM) ? [id] : []));
    const others = new Set([...claim.split(" "), ...claimed]);
    const isContainer = /^(lxd|kvm)\b/.test(want.placement ?? "");
    const isEmpty = (id: string) => tenantsOf(status, id).length === 0;
    return [...status.machines.keys()].find((id) => !others.has(id) && id.includes("/") === isContainer && isEmpty(id));
}

async function request(model: ModelSession, want: Want): Promise<string> {
    const machine = {
        jobs: ["JobHostUnits"],
        base: want.base === undefined ? undefined : parseBase(want.base),
        constraints: parseConstraints(want.constraints),
        placement: want.placement === undefined ? undefined : parsePlacement(want.placement, model.uuid),
        disks: want.disks
            .map(parseStorage)
            .map(({ pool = "", size = 0, count = 1 }) => ({ Pool: pool, Size: size, Count: count })),
        ...{
            "parent-id": "",
            "container-type": "",
            "instance-id": "",
            nonce: "",
            "hardware-characteristics": {},
            addresses: null,
        },
    };
    return (await model.one<{ machine: string }>("MachineManager.AddMachines", { params: [machine] })).machine;
}

/** Juju 4 refuses the one, and drops the other without a word. */
async function unsupported(model: ModelSession, { placement, disks }: Want): Promise<string | undefined> {
    if (!(await model.about()).isJuju4) return undefined;
    if (placement !== undefined && isForCloud(placement))
        return `Juju 4 cannot place a machine by "${placement}". Use constraints, or give that placement to an application`;
    return disks.length > 0 ? "Juju 4 cannot add disks to a machine. Give the application storage instead" : undefined;
}

async function add(model: ModelSession, want: Want, { notes }: Attempt<MachineShape>): Promise<void> {
    const refusal = await unsupported(model, want);
    if (refusal) throw new ConfirmedError(refusal);
    return inTurn(`machines of ${model.uuid}`, async () => {
        const [status, annotations] = await Promise.all([model.status(), model.annotations()]);
        let id = madeEarlier(want, status, annotations);
        if (id === undefined) {
            await model.annotate({ [claimKey(want)]: ["after", ...status.machines.keys()].join(" ") });
            id = await request(model, want);
        }
        await model.annotate({ [claimKey(want)]: id });
        notes.id = id;
    });
}

const noSuch = (id: string) => `the model has no machine ${id}. Leave out machineId to add one`;

/** Nothing if the machine has just gone, for which Juju 3.6 denies permission. */
async function annotationsOf(model: ModelSession, id: string): Promise<Record<string, string> | undefined> {
    try {
        return await unlessMissing(model.annotationsOf(tagOf(id)));
    } catch (error) {
        if (hasCode(error, "unauthorized access") && !(await model.status()).machines.has(id)) return undefined;
        throw error;
    }
}

export const machine: Definition<MachineShape> = {
    token: "juju:Machine",
    noun: "machine",
    system: juju,
    inputs: machineInputs,

    timeouts: { create: 30 * MINUTE, update: 30 * MINUTE, delete: 15 * MINUTE },
    identity: {
        place: (_, { memo, outputs }) => placeIn("machine", memo, outputs.machineId),
        naming: { from: looseNameFrom, random: true },
        key: ({ model, machineId, name }) => `${model}:${machineId ?? name}`,
        id: ({ model }, seen) => `${model}:${seen.id}`,
        locate(id) {
            const { model, machine } = idParts(id, "model", "machine");
            return isMachineId(machine) ? { model, machineId: machine } : { model, name: machine };
        },
    },
    recovery: {
        intents: intentsIn(
            (want) => want.model,
            (_address, want) => [claimKey(want)],
        ),
    },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            const id = want.machineId ?? attempt.before?.outputs.machineId ?? attempt.notes.id;
            if (id === undefined) return undefined;
            const status = await model.status(attempt.elapsed);
            const found = status.machines.get(id);
            if (!found) return undefined;
            const { memo } = attempt;
            const isAnnotated = Object.keys(want.annotations).length > 0 || memo.annotations !== undefined;
            const live = isAnnotated ? await annotationsOf(model, id) : {};
            memo.annotations = managedKeys(memo.annotations, want.annotations, (key) => key in (live ?? {}));
            return live && { ...found, id, tenants: tenantsOf(status, id), annotations: live };
        }),
    judge(want, seen, view) {
        if (!seen && want.machineId !== undefined) return failed(noSuch(want.machineId));
        if (!seen)
            return goneInUpdate(view) ?? actIn(want, "add the machine", (model, attempt) => add(model, want, attempt));
        const { "agent-status": agent, "instance-status": instance } = seen;
        if (!isAlive(agent.life)) return failed("it is being removed");
        if (want.base !== undefined && !isOnBase(want.base, seen.base))
            return failed(`it runs ${formatBase(seen.base)}, not ${want.base}`);
        const changed = annotationsToSet(want.annotations, seen.annotations, view.memo.annotations);
        if (changed) return actIn(want, "set the annotations", (model) => model.annotate(changed, tagOf(seen.id)));
        const error = [instance, agent].find(({ status }) => status.endsWith("error"));
        if (error) return failed(`machine ${seen.id} is in ${inWords(error)}`, { grace: MINUTE });
        return !want.waitForStart || agent.status === "started"
            ? settled()
            : pending(`it is ${agent.status}; its instance is ${inWords(instance)}`);
    },
    drift: (want, seen) => defined({ annotations: driftOf(want.annotations, seen.annotations) }),
    async foresee(client, want, seen, { before, isReplacement }) {
        const { machineId } = want;
        if (seen || before || (machineId !== undefined && (want.adopt || isReplacement))) return {};
        const warning = await client.readModel(want.model, async (model) => {
            if (machineId === undefined) return unsupported(model, want);
            // Its drawn name keeps the core from looking for it.
            const isThere = (await model.status()).machines.has(machineId);
            return isThere ? "its name is taken. Set adopt: true to manage that machine" : noSuch(machineId);
        });
        return { warnings: warning ? [warning] : [] };
    },
    describe: (_want, seen) => ({
        machineId: seen.id,
        base: formatBase(seen.base),
        instanceId: seen["instance-id"],
        hostname: seen.hostname ?? "",
        addresses: seen["ip-addresses"] ?? [],
    }),
    removal: {
        judge(want, seen) {
            if (!isAlive(seen["agent-status"].life)) return pending("it is dying");
            const { tenants } = seen;
            if (tenants.length > 0 && !want.force)
                return pending(`it still hosts ${tenants.join(", ")}. Remove those, or set force: true`);
            const params = { "machine-tags": [tagOf(seen.id)], force: want.force };
            const remove = (model: ModelSession) =>
                unlessMissing(model.one("MachineManager.DestroyMachineWithParams", params));
            // A forced removal leaves the machine alive until its tenants have gone.
            return actIn(want, "remove the machine", remove, {
                harm: discards(["remove the machine", ...tenants].join(" with ")),
                ...(want.force && { repeatAfter: MINUTE, maxRuns: Infinity }),
            });
        },
    },

    sdk: {
        isStoodOn: true,
        outputs: { machineId: "in id", base: "plain", instanceId: "plain", hostname: "plain", addresses: "plain" },
        references: { model: toModel },
        sample({ name = "", base = "ubuntu@24.04", machineId = String(parseInt(stableHex(name, 2), 16)) }) {
            const hostname = `juju-${stableHex(name, 6)}-${machineId}`;
            const started = { "agent-status": { status: "started" }, "instance-status": { status: "running" } };
            return {
                ...started,
                id: machineId,
                tenants: [],
                annotations: {},
                base: parseBase(base),
                "instance-id": hostname,
                hostname,
                "ip-addresses": [stableAddress(name)],
            };
        },
    },
};
