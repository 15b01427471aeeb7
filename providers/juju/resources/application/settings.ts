/** The sides of an application that one request changes. */
import { isDeepStrictEqual } from "node:util";
import type { View } from "../../../core/attempt";
import { interrupts } from "../../../core/harm";
import { failed } from "../../../core/verdict";
import { mapValues } from "../../../util/values";
import type { Exposure } from "../../client/wire";
import { actIn, defined } from "../../models/common";
import { constraintsDrift, constraintsToSet } from "../../notation/constraints";
import { formatStorage, parseStorage } from "../../notation/directives";
import { driftOf, entriesToSet, keysToUnset } from "../../notation/settings-map";
import type { ApplicationShape, Aspect, Seen, Want } from "./shape";

export const config: Aspect = {
    drift: (want, seen) =>
        defined({
            config: driftOf(want.config, seen.config),
            trust: want.trust === seen.trust ? undefined : seen.trust,
        }),
    judge(want, seen, { memo }) {
        const application = want.name;
        const changed = entriesToSet({ ...want.config, trust: want.trust }, { ...seen.config, trust: seen.trust });
        if (changed) {
            const Args = [
                {
                    application,
                    generation: "",
                    config: mapValues(changed, (value) => String(value)),
                    "config-yaml": "",
                },
            ];
            return actIn(want, `set ${Object.keys(changed).join(", ")}`, (model) =>
                model.one("Application.SetConfigs", { Args }),
            );
        }
        const options = keysToUnset(memo.config, want.config);
        if (options.length === 0) return undefined;
        const Args = [{ application, branch: "", options }];
        return actIn(want, `reset ${options.join(", ")}`, (model) =>
            model.one("Application.UnsetApplicationsConfig", { Args }),
        );
    },
};

export const constraints: Aspect = {
    drift: (want, seen) => defined({ constraints: constraintsDrift(want.constraints, seen.constraints) }),
    judge(want, seen, { memo }) {
        const params = {
            application: want.name,
            constraints: constraintsToSet(want.constraints, seen.constraints, memo.constraints),
        };
        return (
            params.constraints &&
            actIn(want, "set the constraints", (model) => model.call("Application.SetConstraints", params))
        );
    },
};

export const bindings: Aspect = {
    drift: (want, { status }) => defined({ bindings: driftOf(want.bindings, status["endpoint-bindings"] ?? {}) }),
    judge(want, { status }, { memo }) {
        const live = status["endpoint-bindings"] ?? {};
        const released = keysToUnset(memo.bindings, want.bindings).map(
            (key) => [key, want.bindings[""] ?? live[""] ?? ""] as const,
        );
        const changed = entriesToSet({ ...Object.fromEntries(released), ...want.bindings }, live);
        const args = [{ "application-tag": `application-${want.name}`, bindings: changed, force: false }];
        return (
            changed && actIn(want, "bind the endpoints", (model) => model.one("Application.MergeBindings", { args }))
        );
    },
};

function storageDrift(want: Want, { storage: live }: Seen): Record<string, string> {
    const differing = Object.entries(live ? want.storage : {}).filter(([label, text]) =>
        entriesToSet({ ...parseStorage(text) }, { ...live?.[label] }),
    );
    return Object.fromEntries(differing.map(([label]) => [label, formatStorage(live?.[label] ?? {})]));
}

/** After a failed update, state holds the directives that it failed to set. */
export const storageInForce = (want: Want, { memo, before }: View<ApplicationShape>) =>
    memo.storage ?? before?.inputs.storage ?? want.storage;

export const storage: Aspect = {
    drift(want, seen) {
        const live = storageDrift(want, seen);
        return Object.keys(live).length > 0 ? { storage: { ...want.storage, ...live } } : {};
    },
    judge(want, seen, view) {
        if (!seen.storage && !isDeepStrictEqual(storageInForce(want, view), want.storage)) {
            return failed(
                "this controller cannot change storage directives. Upgrade it, undo the change, or replace the application",
            );
        }
        const changed = mapValues(storageDrift(want, seen), (_live, label) => ({
            ...seen.storage?.[label],
            ...parseStorage(want.storage[label] ?? ""),
        }));
        if (Object.keys(changed).length === 0) return undefined;
        if (seen.isJuju4)
            return failed("Juju 4 cannot change storage directives. Undo the change, or replace the application");
        const updates = [{ "application-tag": `application-${want.name}`, "storage-constraints": changed }];
        return actIn(want, "set the storage directives", (model) =>
            model.one("Application.UpdateApplicationStorage", { "storage-updates": updates }),
        );
    },
};

type Rules = Record<string, { cidrs: string[]; spaces: string[] }>;

const EVERYWHERE = ["0.0.0.0/0", "::/0"];

/** By endpoint, where "" stands for all, and with the default that Juju fills in. */
function rulesOf(expose: Want["expose"]): Rules {
    return mapValues(
        expose === true ? { "": {} } : expose || {},
        ({ cidrs = [], spaces = [] }: Partial<Rules[string]>) => ({
            cidrs: cidrs.length + spaces.length > 0 ? cidrs.toSorted() : EVERYWHERE,
            spaces: spaces.toSorted(),
        }),
    );
}

function liveRules({ status }: Seen): Rules {
    const read = (rule: Exposure) => ({ cidrs: rule["expose-to-cidrs"] ?? [], spaces: rule["expose-to-spaces"] ?? [] });
    const rules = mapValues(status["exposed-endpoints"] ?? {}, read);
    return rulesOf(status.exposed && (Object.keys(rules).length === 0 || rules));
}

/** As a program would declare it. */
export function liveExposure(seen: Seen): Want["expose"] {
    const live = liveRules(seen);
    return seen.status.exposed && (isDeepStrictEqual(live, rulesOf(true)) || live);
}

export const exposure: Aspect = {
    drift: (want, seen) =>
        isDeepStrictEqual(liveRules(seen), rulesOf(want.expose)) ? {} : { expose: liveExposure(seen) },
    judge(want, seen) {
        const application = want.name;
        const [wanted, live] = [rulesOf(want.expose), liveRules(seen)];
        // Opening before closing, so that narrowing a rule never cuts off those who keep their access.
        if (Object.entries(wanted).some(([endpoint, rule]) => !isDeepStrictEqual(rule, live[endpoint]))) {
            const rules = mapValues(wanted, ({ cidrs, spaces }) => ({
                "expose-to-cidrs": cidrs,
                "expose-to-spaces": spaces,
            }));
            return actIn(want, "expose it", (model) =>
                model.call("Application.Expose", { application, "exposed-endpoints": rules }),
            );
        }
        const extra = keysToUnset(Object.keys(live), wanted);
        if (extra.length === 0) return undefined;
        const params = { application, "exposed-endpoints": Object.keys(wanted).length > 0 ? extra : [] };
        return actIn(want, "unexpose it", (model) => model.call("Application.Unexpose", params), {
            harm: interrupts("unexpose it", { askedBy: ["expose"] }),
        });
    },
};
