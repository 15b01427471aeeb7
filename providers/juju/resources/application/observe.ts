import type { Attempt } from "../../../core/attempt";
import { mapValues } from "../../../util/values";
import { isPath } from "../../charms/content";
import { charmOf, isLocal } from "../../charms/url";
import type { ModelSession } from "../../client/model";
import { unlessMissing } from "../../client/refusal";
import { isAlive } from "../../client/wire";
import { tenantsOf, unitsOf } from "../../models/units";
import { parseConstraints, type Constraints } from "../../notation/constraints";
import type { StorageDirective } from "../../notation/directives";
import { managedKeys } from "../../notation/settings-map";
import { declarableOf } from "./declarable";
import { readFiles } from "./files";
import { unitCount } from "./scale";
import type { ApplicationShape, CharmResource, Seen, Want } from "./shape";

/** The first version of the Application facade that shows and changes storage directives. */
const WITH_STORAGE = 22;

type Options = Record<string, { value?: unknown; source: string }>;

interface Settings {
    config: Options | null;
    /** Juju's own options: `trust`, and on Kubernetes under 3.6 several more. */
    "application-config"?: Options;
    constraints: Constraints;
}

const entitiesOf = (name: string) => ({ entities: [{ tag: `application-${name}` }] });

export async function listResources(model: ModelSession, name: string): Promise<CharmResource[]> {
    return (
        (await model.one<{ resources: CharmResource[] | null }>("Resources.ListResources", entitiesOf(name)))
            .resources ?? []
    );
}

async function readStorage(model: ModelSession, name: string) {
    if (((await model.about()).facades.Application ?? 0) < WITH_STORAGE) return undefined;
    type Item = { "storage-constraints": Record<string, StorageDirective> | null };
    return (await model.one<Item>("Application.GetApplicationStorage", entitiesOf(name)))["storage-constraints"] ?? {};
}

/** What status alone says, which is all that a removal needs. */
export async function readOutline(
    model: ModelSession,
    { name }: Want,
    { elapsed }: Attempt<ApplicationShape>,
): Promise<Seen | undefined> {
    const all = await model.status(elapsed);
    const status = all.applications.get(name);
    if (!status) return undefined;
    const { isJuju4 } = await model.about();
    const unread = {
        isSubordinate: false,
        config: {},
        trust: false,
        constraints: {},
        resources: [],
        files: { resources: {} },
    };
    const relations = all.relations
        .filter(({ endpoints }) => endpoints.length > 1 && endpoints.some((end) => end.application === name))
        .map(({ endpoints }) =>
            endpoints
                .map((end) => `${end.application}:${end.name}`)
                .sort()
                .join(" "),
        );
    const units = unitsOf(all, name);
    const hosts = Object.fromEntries(
        units.flatMap(({ machine }) => (machine ? [[machine, tenantsOf(all, machine)]] : [])),
    );
    return { status, units, relations, hosts, isKubernetes: all.isKubernetes, isJuju4, ...unread };
}

/** @param isWhole Whether to read also the parts that are not declared. */
export async function readApplication(
    model: ModelSession,
    want: Want,
    attempt: Attempt<ApplicationShape>,
    isWhole = false,
): Promise<Seen | undefined> {
    const { name } = want;
    const outline = await readOutline(model, want, attempt);
    if (!outline || !isAlive(outline.status.life)) return outline;
    const { status } = outline;
    attempt.notes.found ??= unitCount(outline);

    const details = await unlessMissing(
        Promise.all([
            model.call<Settings>("Application.Get", { application: name, branch: "" }),
            outline.units.length > 0 && status.units?.[outline.units[0]?.name ?? ""]
                ? { result: { principal: true } }
                : model.one<{ result: { principal: boolean } }>("Application.ApplicationsInfo", entitiesOf(name)),
            isWhole || Object.keys(want.storage).length > 0 ? readStorage(model, name) : {},
            isWhole || Object.keys(want.resources).length > 0 ? listResources(model, name) : [],
        ]),
    );
    if (!details) return undefined;
    const [settings, info, storage, resources] = details;
    const { constraints } = settings;
    const { trust, ...own } = settings["application-config"] ?? {};
    const config = { ...own, ...settings.config };
    const bindings = status["endpoint-bindings"] ?? {};

    const { memo } = attempt;
    memo.config = managedKeys(memo.config, want.config, (key) => config[key]?.source === "user");
    // Juju gives every application an architecture, and never lets go of it.
    memo.constraints = managedKeys(
        memo.constraints,
        parseConstraints(want.constraints),
        (key) => key in constraints && key !== "arch",
    );
    memo.bindings = managedKeys(
        memo.bindings,
        want.bindings,
        (key) => key in bindings && bindings[key] !== bindings[""],
    );
    const seen: Seen = {
        ...outline,
        isSubordinate: !info.result.principal,
        config: mapValues(config, ({ value }) => value),
        trust: trust?.value === true,
        constraints,
        storage,
        resources,
    };
    const chosen = Object.keys(config).filter((key) => config[key]?.source === "user");
    return isWhole ? { ...seen, declarable: declarableOf(seen, chosen) } : seen;
}

/** The reading with what the local files hold now. It notes those that the application is seen to have. */
export async function withFiles(seen: Seen, want: Want, attempt: Attempt<ApplicationShape>): Promise<Seen> {
    const { memo, notes, making } = attempt;
    const files = await readFiles(want);
    const { charm: name, revision } = charmOf(seen.status);
    // One that is adopted cannot be compared with the file, and is taken to be it.
    const adopted = !attempt.before && !making && !memo.localCharm ? files.charm?.digest : undefined;
    const digest =
        notes.uploaded && charmOf({ charm: notes.uploaded.url }).revision === revision
            ? notes.uploaded.digest
            : adopted;
    if (!isLocal(seen.status)) delete memo.localCharm;
    else if (digest !== undefined) memo.localCharm = { name, revision, digest };

    const held = seen.resources.flatMap(({ name, fingerprint }) => {
        const last = fingerprint === files.resources[name] ? fingerprint : memo.localResources?.[name];
        return last && isPath(want.resources[name]) ? [[name, last] as const] : [];
    });
    memo.localResources = held.length > 0 ? Object.fromEntries(held) : undefined;
    return { ...seen, files };
}
