import type { Definition, Named } from "../../core/definition";
import { interrupts } from "../../core/harm";
import { failed, settled, type Verdict } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { listSome } from "../../util/values";
import * as z from "../../util/zod";
import type { ModelSession } from "../client/model";
import { unlessMissing } from "../client/refusal";
import {
    actIn,
    fixed,
    idParts,
    inModelInputs,
    observeIn,
    placeIn,
    possibleIfUnknown,
    sameSet,
    toModel,
    type InModel,
} from "../models/common";
import { modelIntents } from "../models/intents";
import { looseNameFrom, modelName, untag } from "../notation/names";
import { juju } from "../system";

/** It holds every subnet that is in no other space. */
export const DEFAULT_SPACE = "alpha";

export const spaceInputs = z.strictObject({
    ...inModelInputs,
    name: fixed(modelName.refine((name) => name !== DEFAULT_SPACE, "is Juju's own space")).optional(),
    cidrs: z.array(z.union([z.cidrv4(), z.cidrv6()], { error: "must be a CIDR" })).optional(),
});

type Want = Named<typeof spaceInputs>;

export interface SpaceRecord {
    name: string;
    cidrs: string[];
}

interface SpaceShape extends InModel {
    want: Want;
    seen: SpaceRecord;
    outputs: SpaceRecord;
    notes: { all: SpaceRecord[] };
}

export async function listSpaces(model: ModelSession): Promise<SpaceRecord[]> {
    type Spaces = { results: { name: string; subnets: { cidr: string }[] | null }[] | null };
    const { results } = await model.call<Spaces>("Spaces.ListSpaces");
    return (results ?? []).map(({ name, subnets }) => ({
        name,
        cidrs: [...new Set(subnets?.map(({ cidr }) => cidr))].sort(),
    }));
}

/** Unlike a create with subnets, a move is refused where it would break a binding or a constraint. */
async function move(model: ModelSession, cidrs: string[], to: string): Promise<void> {
    const { results } = await model.call<{ results: { subnets?: { id: string }[] }[] }>("Subnets.SubnetsByCIDR", {
        cidrs,
    });
    const subnets = results.flatMap((one) => one.subnets ?? []).map(({ id }) => `subnet-${id}`);
    await model.one("Spaces.MoveSubnets", { args: [{ subnets, "space-tag": `space-${to}`, force: false }] });
}

function judge(want: Want, seen: SpaceRecord | undefined, all: SpaceRecord[] = []): Verdict<SpaceShape> {
    const { name, cidrs = seen?.cidrs ?? [] } = want;
    const holderOf = (cidr: string) => all.find((space) => space.cidrs.includes(cidr))?.name;
    const unknown = all.length > 0 ? cidrs.filter((cidr) => !holderOf(cidr)) : [];
    if (unknown.length > 0) {
        const known = all.flatMap((space) => space.cidrs);
        return failed(`the model has no subnet ${listSome(unknown)}. It has: ${listSome(known) || "none"}`);
    }
    const lacking = cidrs.filter((cidr) => !seen?.cidrs.includes(cidr));
    const taken = lacking.filter((cidr) => holderOf(cidr) !== DEFAULT_SPACE);
    const extra = seen?.cidrs.filter((cidr) => !cidrs.includes(cidr)) ?? [];
    const harmOf = (moved: string[], what: string) =>
        moved.length > 0 ? interrupts(`move ${listSome(moved)} ${what}`, { askedBy: ["cidrs"] }) : undefined;
    const [taking, releasing] = [harmOf(taken, "out of another space"), harmOf(extra, `to ${DEFAULT_SPACE}`)];
    if (!seen) {
        const spaces = [{ "space-tag": `space-${name}`, cidrs: [], public: false }];
        return {
            ...actIn(want, "create the space", (model) => model.one("Spaces.CreateSpaces", { spaces })),
            ahead: taking && [taking],
        };
    }
    if (lacking.length > 0) {
        const adding = actIn<SpaceShape>(want, "add the subnets", (model) => move(model, lacking, name), {
            harm: taking,
        });
        return { ...adding, ahead: releasing && [releasing] };
    }
    if (!releasing) return settled();
    return actIn(want, "release the subnets", (model) => move(model, extra, DEFAULT_SPACE), { harm: releasing });
}

/** Juju lists what holds a space, and calls that a success. */
async function askToRemove(model: ModelSession, name: string, dryRun: boolean): Promise<void> {
    type Holders = Partial<Record<"bindings" | "constraints", { tag: string }[]>> & {
        "controller-settings"?: string[];
    };
    const params = { "space-param": [{ space: { tag: `space-${name}` }, "dry-run": dryRun }] };
    const held = await unlessMissing(model.one<Holders>("Spaces.RemoveSpace", params));
    const users = [...(held?.bindings ?? []), ...(held?.constraints ?? [])].map(({ tag }) => untag(tag));
    const holders = [...new Set([...users, ...(held?.["controller-settings"] ?? [])])];
    if (holders.length > 0)
        throw new ConfirmedError(
            `it is still used by ${listSome(holders)}. Take it out of those bindings and constraints`,
        );
}

async function remove(model: ModelSession, { name, cidrs }: SpaceRecord): Promise<void> {
    // Juju 3.6 would leave the subnets in no space, where no listing shows them.
    if (cidrs.length > 0 && !(await model.about()).isJuju4) {
        await askToRemove(model, name, true);
        await move(model, cidrs, DEFAULT_SPACE);
    }
    await askToRemove(model, name, false);
}

export const space: Definition<SpaceShape> = {
    token: "juju:Space",
    noun: "space",
    system: juju,
    inputs: spaceInputs,
    identity: {
        place: ({ name }, { memo }) => placeIn("space", memo, name),
        naming: { from: looseNameFrom, random: false },
        key: ({ model, name }) => `${model}:${name}`,
        locate: (id) => idParts(id, "model", "name"),
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            attempt.notes.all = await listSpaces(model);
            return attempt.notes.all.find(({ name }) => name === want.name);
        }),
    judge: (want, seen, { notes }) => judge(want, seen, notes.all),
    drift: ({ cidrs }, seen) => (!cidrs || sameSet(cidrs, seen.cidrs) ? {} : { cidrs: seen.cidrs }),
    foresee: possibleIfUnknown("cidrs", interrupts("move subnets")),
    describe: (_want, { name, cidrs }) => ({ name, cidrs }),
    removal: {
        judge: (want, seen) =>
            actIn(want, "remove the space", (model) => remove(model, seen), {
                harm: interrupts(`remove the space, and move its subnets to ${DEFAULT_SPACE}`),
            }),
    },

    sdk: {
        outputs: { name: "in id", cidrs: "plain" },
        references: { model: toModel },
        sample: ({ name, cidrs = [] }) => ({ name, cidrs }),
    },
};
