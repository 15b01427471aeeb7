import type { View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { discards } from "../../../core/harm";
import { failed, harmsOf, pending, remembering, settled, unaskedFor, type Verdict } from "../../../core/verdict";
import { MINUTE } from "../../../util/time";
import { listSome } from "../../../util/values";
import { unlessMissing } from "../../client/refusal";
import { isAlive } from "../../client/wire";
import { actIn, idParts, observeIn, placeIn, toModel, type OnController } from "../../models/common";
import { modelIntents } from "../../models/intents";
import { hookFailure, isStaying, whyNotReady } from "../../models/units";
import { formatBase, parseBase } from "../../notation/directives";
import { nameFrom } from "../../notation/names";
import { juju } from "../../system";
import { charm, charmOf, resources } from "./charm";
import { deploy } from "./deploy";
import { foresee } from "./foresee";
import { readApplication, readOutline } from "./observe";
import { initialUnits, scale, unitCount, unitsShown } from "./scale";
import { bindings, config, constraints, exposure, storage, storageInForce } from "./settings";
import { applicationInputs, type ApplicationShape, type Seen, type Want } from "./shape";

/** The charm comes first, since it says what the rest may be, and units last, so that they start with all of it. */
const ASPECTS = [charm, resources, config, constraints, storage, bindings, exposure, scale];

function judge(want: Want, seen: Seen | undefined, view: View<ApplicationShape>): Verdict<ApplicationShape> {
    if (!seen)
        return remembering(
            { storage: undefined },
            actIn(want, "deploy it", (model) => deploy(model, want)),
        );
    if (!isAlive(seen.status.life)) return failed("it is being removed");
    const all = ASPECTS.flatMap((aspect) => aspect.judge(want, seen, view) ?? []);
    const warnings = all.flatMap((verdict) => unaskedFor(verdict, view) ?? []);
    const due = all.filter((verdict) => !unaskedFor(verdict, view));
    const next = due[0] ?? judgeUnits(want, seen);
    const remember = {
        units: (next.kind !== "settled" && unitsShown(view)) || undefined,
        storage: seen.storage ? undefined : storageInForce(want, view),
    };
    return { ...next, ahead: due.flatMap(harmsOf), warnings, remember };
}

function judgeUnits(want: Want, seen: Seen): Verdict<ApplicationShape> {
    const leaving = seen.units.find((unit) => !isStaying(unit));
    const reason = leaving ? `unit ${leaving.name} is still being removed` : want.waitForActive && whyNotActive(seen);
    return hookFailure(seen.units) ?? (reason ? pending(reason) : settled());
}

function whyNotActive(seen: Seen): string | undefined {
    const [has, needs] = [seen.units.length, unitCount(seen)];
    return seen.isKubernetes && has !== needs ? `it has ${has} of ${needs} units` : whyNotReady(seen.units);
}

function allThatGoes({ destroyStorage }: Want, { units, relations }: Seen): string {
    const names = listSome(units.map(({ name }) => name));
    return [
        "remove the application",
        names && ` with ${names}${destroyStorage ? " and the storage" : ""}`,
        relations.length > 0 ? `, and break the relations ${listSome(relations)}` : "",
    ].join("");
}

function judgeRemoval(want: Want, seen: Seen, { done }: View<ApplicationShape>): Verdict<OnController> {
    const step = "remove it";
    if (isAlive(seen.status.life) || (want.force && !done.has(step))) {
        const applications = [
            {
                "application-tag": `application-${want.name}`,
                "destroy-storage": want.destroyStorage,
                force: want.force,
            },
        ];
        return actIn(
            want,
            step,
            (model) => unlessMissing(model.one("Application.DestroyApplication", { applications })),
            { harm: discards(allThatGoes(want, seen)) },
        );
    }
    const failure = want.force ? undefined : hookFailure(seen.units);
    return failure ?? pending(`it is dying, with ${seen.units.length} unit(s) left`);
}

export const application: Definition<ApplicationShape> = {
    token: "juju:Application",
    noun: "application",
    system: juju,
    inputs: applicationInputs,
    rules: [
        ({ revision, channel }) =>
            revision !== undefined && channel === undefined
                ? { property: "channel", reason: "is required with a revision" }
                : undefined,
        ({ units, placement }) =>
            units !== undefined && units < placement.length
                ? { property: "placement", reason: `has more entries than the ${units} unit(s)` }
                : undefined,
        ({ config }) =>
            "trust" in config ? { property: "config.trust", reason: "use the trust property instead" } : undefined,
    ],
    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE, delete: 20 * MINUTE },
    identity: {
        place: ({ name }, { memo }) => placeIn("application", memo, name),
        naming: { from: nameFrom, random: false },
        key: ({ model, name }) => `${model}:${name}`,
        locate: (id) => idParts(id, "model", "name"),
        ownership: (_want, seen) => (isAlive(seen.status.life) ? undefined : "leaving"),
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, (model) => readApplication(model, want, attempt)),
    judge,
    drift: (want, seen) =>
        isAlive(seen.status.life) ? ASPECTS.reduce((all, aspect) => ({ ...all, ...aspect.drift(want, seen) }), {}) : {},
    foresee,
    describe: ({ name }, seen) => ({
        name,
        ...charmOf(seen.status),
        channel: seen.status["charm-channel"] ?? "",
        base: formatBase(seen.status.base),
        units: unitCount(seen),
    }),
    removal: {
        observe: (client, want, attempt) =>
            observeIn(client, want, attempt, (model) => readOutline(model, want, attempt)),
        judge: judgeRemoval,
    },

    sdk: {
        outputs: { name: "in id", charm: "plain", channel: "plain", revision: "plain", base: "plain", units: "plain" },
        references: {
            model: toModel,
            "placement.*": {
                to: [],
                lendsConnection: false,
                standsOn: ({ destroyStorage }) => (destroyStorage ? "name" : undefined),
            },
        },
        sample: (want) => ({
            status: {
                charm: `ch:amd64/${want.charm ?? want.name}-${want.revision ?? 1}`,
                "charm-channel": want.channel ?? "latest/stable",
                base: parseBase(want.base ?? "ubuntu@24.04"),
                life: "",
                status: { status: "active" },
                exposed: false,
                int: initialUnits(want),
            },
            units: [],
            relations: [],
            isKubernetes: true,
            isJuju4: false,
            isSubordinate: false,
            config: want.config,
            trust: want.trust,
            constraints: {},
            resources: [],
        }),
    },
};
