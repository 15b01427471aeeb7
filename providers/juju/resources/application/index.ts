import type { View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { discards, type Harm } from "../../../core/harm";
import { failed, harmsOf, pending, remembering, settled, unaskedFor, type Verdict } from "../../../core/verdict";
import { MINUTE, SECOND } from "../../../util/time";
import { listSome, valuesAt } from "../../../util/values";
import { isPath } from "../../charms/content";
import { unlessMissing } from "../../client/refusal";
import { isAlive } from "../../client/wire";
import { actIn, idParts, observeIn, placeIn, toModel, type OnController } from "../../models/common";
import { modelIntents } from "../../models/intents";
import { hookFailure, isStaying, whyNotReady } from "../../models/units";
import { formatBase, isMachineId, parseBase } from "../../notation/directives";
import { nameFrom } from "../../notation/names";
import { juju } from "../../system";
import { charm, charmOf } from "./charm";
import { deploy } from "./deploy";
import { foresee } from "./foresee";
import { readApplication, readOutline, withFiles } from "./observe";
import { resources } from "./resources";
import { andMachines, emptiedBy, initialUnits, scale, unitCount, unitsShown } from "./scale";
import { bindings, config, constraints, exposure, storage, storageInForce } from "./settings";
import { applicationInputs, type ApplicationShape, type Seen, type Want } from "./shape";

const TOKEN = "juju:Application";

/** Status lags behind a write, and agents are idle for a moment between two hooks. */
const TIME_TO_REACT = 5 * SECOND;

/** The charm comes first, since it says what the rest may be, and units last, so that they start with all of it. */
const ASPECTS = [charm, resources, config, constraints, storage, bindings, exposure, scale];

function judge(want: Want, seen: Seen | undefined, view: View<ApplicationShape>): Verdict<ApplicationShape> {
    if (!seen)
        return remembering(
            { storage: undefined },
            actIn(want, "deploy it", (model, attempt) => deploy(model, want, attempt)),
        );
    if (!isAlive(seen.status.life)) return failed("it is being removed");
    const all = ASPECTS.flatMap((aspect) => aspect.judge(want, seen, view) ?? []);
    const warnings = all.flatMap((verdict) => unaskedFor(verdict, view) ?? []);
    const due = all.filter((verdict) => !unaskedFor(verdict, view));
    const next = due[0] ?? judgeUnits(want, seen, view);
    const remember = {
        units: (next.kind !== "settled" && unitsShown(view)) || undefined,
        storage: seen.storage ? undefined : storageInForce(want, view),
    };
    return { ...next, ahead: due.flatMap(harmsOf), warnings, remember };
}

function judgeUnits(want: Want, seen: Seen, { before, done }: View<ApplicationShape>): Verdict<ApplicationShape> {
    const leaving = seen.units.find((unit) => !isStaying(unit));
    const reason = leaving ? `unit ${leaving.name} is still being removed` : want.waitForActive && whyNotActive(seen);
    const hadStatus = before !== undefined || (want.adopt === true && !done.has("deploy it"));
    const holdFor = want.waitForActive && hadStatus ? TIME_TO_REACT : 0;
    return hookFailure(seen.units) ?? (reason ? pending(reason) : settled({ holdFor }));
}

function whyNotActive(seen: Seen): string | undefined {
    const [has, needs] = [seen.units.length, unitCount(seen)];
    return seen.isKubernetes && has !== needs ? `it has ${has} of ${needs} units` : whyNotReady(seen.units);
}

/** The machines of this model that the program still has, or on which it puts this application's replacement. */
function machinesWanted(want: Want, view: View<ApplicationShape>): unknown[] {
    return view.stack().flatMap(({ token, logicalName, declared, memo, outputs }) => {
        if (token === "juju:Machine")
            return valuesAt(memo, "model.*")[0] === view.memo.model?.[0] ? [outputs?.machineId] : [];
        const isSuccessor = token === TOKEN && logicalName === view.logicalName && declared.model === want.model;
        return isSuccessor ? valuesAt(declared, "placement.*") : [];
    });
}

function harmOfRemoval(want: Want, seen: Seen, view: View<ApplicationShape>): Harm {
    const { units, relations } = seen;
    const machines = emptiedBy(units, seen, want.placement);
    const wanted = machinesWanted(want, view);
    const names = listSome(units.map(({ name }) => name));
    const what = [
        "remove the application",
        names && ` with ${names}${want.destroyStorage ? " and the storage" : ""}`,
        andMachines(machines),
        relations.length > 0 ? `, and break the relations ${listSome(relations)}` : "",
    ];
    return discards(what.join(""), { needsConsent: machines.some((machine) => wanted.includes(machine)) });
}

function judgeRemoval(want: Want, seen: Seen, view: View<ApplicationShape>): Verdict<OnController> {
    const step = "remove it";
    if (isAlive(seen.status.life) || (want.force && !view.done.has(step))) {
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
            { harm: harmOfRemoval(want, seen, view) },
        );
    }
    const failure = want.force ? undefined : hookFailure(seen.units);
    return failure ?? pending(`it is dying, with ${seen.units.length} unit(s) left`);
}

function poolIn(directive: string): { name: string | undefined } {
    return {
        name: directive
            .split(",")
            .map((part) => part.trim())
            .find((part) => /^[a-z]/i.test(part)),
    };
}

export const application: Definition<ApplicationShape> = {
    token: TOKEN,
    noun: "application",
    system: juju,
    inputs: applicationInputs,
    rules: [
        ({ revision, channel }) =>
            revision !== undefined && channel === undefined
                ? { property: "channel", reason: "is required with a revision" }
                : undefined,
        (want) => {
            if (!isPath(want.charm)) return undefined;
            const revisions = Object.keys(want.resources).filter((name) => typeof want.resources[name] === "number");
            const property = want.channel === undefined ? revisions.map((name) => `resources.${name}`)[0] : "channel";
            return property === undefined
                ? undefined
                : { property, reason: "is for a charm from Charmhub, not for a file" };
        },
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
        observeIn(client, want, attempt, async (model) => {
            const seen = await readApplication(model, want, attempt);
            return seen && withFiles(seen, want, attempt);
        }),
    // Neither looks at local files: a refresh compares with what state knows of them.
    observeFor: {
        get: (client, want, attempt) =>
            observeIn(client, want, attempt, (model) => readApplication(model, want, attempt, true)),
        refresh: (client, want, attempt) =>
            observeIn(client, want, attempt, (model) => readApplication(model, want, attempt)),
    },
    judge,
    drift: (want, seen) =>
        isAlive(seen.status.life) ? ASPECTS.reduce((all, aspect) => ({ ...all, ...aspect.drift(want, seen) }), {}) : {},
    foresee,
    describe: ({ name, config, constraints, trust, expose, storage, bindings, resources, placement }, seen) => ({
        name,
        ...(seen.declarable ?? { config, constraints, trust, expose, storage, bindings, resources, placement }),
        ...charmOf(seen.status),
        channel: seen.status["charm-channel"] ?? "",
        base: formatBase(seen.status.base),
        units: unitCount(seen),
    }),
    removal: {
        observe: (client, want, attempt) =>
            observeIn(client, want, attempt, (model) => readOutline(model, want, attempt)),
        judge: judgeRemoval,
        takesAlong: ({ placement }) => placement.some(isMachineId),
    },

    sdk: {
        outputs: {
            name: "in id",
            charm: "plain",
            channel: "plain",
            revision: "plain",
            base: "plain",
            units: "plain",
            config: "plain",
            constraints: "plain",
            trust: "plain",
            expose: "plain",
            storage: "plain",
            bindings: "plain",
            resources: "plain",
            placement: "plain",
        },
        references: {
            model: toModel,
            "bindings.*": { to: ["juju:Space"], within: "model" },
            "storage.*": { to: ["juju:StoragePool"], within: "model", split: poolIn },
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
            hosts: {},
            files: { resources: {} },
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
