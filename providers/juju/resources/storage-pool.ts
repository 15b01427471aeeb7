import type { Definition, Named } from "../../core/definition";
import { field, type Comparison, type Stored } from "../../core/fields";
import { interrupts } from "../../core/harm";
import { failed, settled, warning } from "../../core/verdict";
import { mapValues } from "../../util/values";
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
    toModel,
    type InModel,
    type ModelMemo,
} from "../models/common";
import { modelIntents } from "../models/intents";
import { nameFrom } from "../notation/names";
import { entriesToSet, keysToUnset, settingsMap } from "../notation/settings-map";
import { juju } from "../system";

interface PoolMemo extends ModelMemo {
    /** Juju 4 can neither change a pool nor remove it. */
    isPermanent?: boolean;
}

const PERMANENT = "Juju 4 can neither change a storage pool nor remove it. Give it another name";

const compareProviders: Comparison<{ name: string; provider: string }, Stored<object, PoolMemo>> = (
    before,
    after,
    { memo },
) => {
    if (before.provider === after.provider) return "none";
    return memo.isPermanent && before.name === after.name ? { refuse: PERMANENT } : "replace";
};

export const storagePoolInputs = z.strictObject({
    ...inModelInputs,
    name: fixed(
        z.string().regex(/^[a-z][a-z\d-]*$/i, "must be letters, digits and hyphens, and begin with a letter"),
    ).optional(),
    provider: field(z.string().min(1), { onChange: "replace", compare: compareProviders }),
    attributes: settingsMap,
});

type Want = Named<typeof storagePoolInputs>;

export interface PoolRecord {
    name: string;
    provider: string;
    attributes: Record<string, string | number | boolean>;
}

interface StoragePoolShape extends InModel {
    want: Want;
    seen: PoolRecord;
    outputs: PoolRecord;
    memo: PoolMemo;
}

/** Juju's own pools are among them. */
export async function listPools(model: ModelSession): Promise<PoolRecord[]> {
    type Pools = { "storage-pools"?: { name: string; provider: string; attrs: PoolRecord["attributes"] | null }[] };
    const listed = await model.one<Pools>("Storage.ListPools", { filters: [{}] });
    return (listed["storage-pools"] ?? []).map(({ name, provider, attrs }) => ({
        name,
        provider,
        attributes: attrs ?? {},
    }));
}

/** A write replaces all the attributes. */
const holds = ({ attributes }: Want, { attributes: live }: PoolRecord) =>
    !entriesToSet(attributes, live) && keysToUnset(Object.keys(live), attributes).length === 0;

export const storagePool: Definition<StoragePoolShape> = {
    token: "juju:StoragePool",
    noun: "storage pool",
    system: juju,
    inputs: storagePoolInputs,
    identity: {
        place: ({ name }, { memo }) => placeIn("storage pool", memo, name),
        naming: { from: nameFrom, random: false },
        key: ({ model, name }) => `${model}:${name}`,
        locate: (id) => idParts(id, "model", "name"),
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            attempt.memo.isPermanent = (await model.about()).isJuju4 || undefined;
            return (await listPools(model)).find(({ name }) => name === want.name);
        }),
    judge(want, seen, { memo }) {
        const { name, provider } = want;
        // As text, like the CLI's.
        const pools = [{ name, provider, attrs: mapValues(want.attributes, (value) => String(value)) }];
        if (!seen) return actIn(want, "create the pool", (model) => model.one("Storage.CreatePool", { pools }));
        if (seen.provider !== provider)
            return failed(`its provider is ${seen.provider}, not ${provider}. Declare that provider, or another name`);
        if (holds(want, seen)) return settled();
        if (memo.isPermanent) return failed(PERMANENT);
        return actIn(want, "set the attributes", (model) => model.one("Storage.UpdatePool", { pools }));
    },
    drift: (want, seen) => (holds(want, seen) ? {} : { attributes: seen.attributes }),
    describe: (_want, { name, provider, attributes }) => ({ name, provider, attributes }),
    removal: {
        judge(want, { name }, { memo }) {
            // Failing would block the destroy of the model, which is the only way to be rid of it.
            if (memo.isPermanent)
                return warning("Juju 4 cannot remove a storage pool, so it stays until its model goes", settled());
            const remove = (model: ModelSession) =>
                unlessMissing(model.one("Storage.RemovePool", { pools: [{ name }] }));
            return actIn(want, "remove the pool", remove, { harm: interrupts("leave new units without the pool") });
        },
    },

    sdk: {
        outputs: { name: "in id", provider: "plain", attributes: "plain" },
        references: { model: toModel },
        sample: ({ name, provider = "lxd", attributes }) => ({ name, provider, attributes }),
    },
};
