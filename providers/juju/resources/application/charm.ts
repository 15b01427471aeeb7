/** Which charm an application runs. */
import type { Attempt, View } from "../../../core/attempt";
import { discards, type Harm } from "../../../core/harm";
import { failed } from "../../../core/verdict";
import { isPath } from "../../charms/content";
import { readLocalCharm } from "../../charms/local";
import { charmOf, isLocal } from "../../charms/url";
import type { ModelSession } from "../../client/model";
import type { Base, CharmOrigin } from "../../client/wire";
import { actIn, defined } from "../../models/common";
import { formatBase, isOnBase, isOnChannel, parseBase, parseChannel } from "../../notation/directives";
import { listResources } from "./observe";
import { addLocal, installed, resourcesOf, setCharm, stageResources } from "./origin";
import type { ApplicationShape, Aspect, CharmResource, Seen, Want } from "./shape";

export { charmOf };

export interface Resolved {
    url: string;
    "charm-origin": CharmOrigin;
    "supported-bases": Base[] | null;
}

/** What to ask Charmhub for. */
export function storeOrigin(
    { channel = "stable", revision, base }: Pick<Want, "channel" | "revision" | "base">,
    architecture = "amd64",
): CharmOrigin {
    const platform = { architecture, base: base === undefined ? undefined : parseBase(base) };
    return { source: "charm-hub", type: "charm", id: "", ...parseChannel(channel), revision, ...platform };
}

/** Has the controller ask Charmhub. */
export function resolveCharm(model: ModelSession, charm: string, origin: CharmOrigin): Promise<Resolved> {
    return model.one("Charms.ResolveCharms", { resolve: [{ reference: `ch:${charm}`, "charm-origin": origin }] });
}

/** Where a refresh from Charmhub leads. Without a declared revision, only a change of channel brings another. */
export async function resolveRefresh(model: ModelSession, want: Want, { status }: Seen) {
    const { origin: current } = await installed(model, want.name);
    const moves =
        isLocal(status) || (want.channel !== undefined && !isOnChannel(want.channel, status["charm-channel"]));
    const channel = moves ? parseChannel(want.channel ?? "stable") : undefined;
    const revision = want.revision ?? (channel ? undefined : current.revision);
    const base = want.base === undefined ? current.base : parseBase(want.base);
    // Given the id, Charmhub answers with the channel's latest, whatever revision is asked for.
    const asked = { ...current, ...channel, source: "charm-hub", base, revision, id: "", hash: undefined };
    const { url, "charm-origin": resolved } = await resolveCharm(model, want.charm, asked);
    return { url, origin: { ...resolved, base }, channel };
}

async function addFromStore(model: ModelSession, want: Want, seen: Seen) {
    const { url, origin, channel } = await resolveRefresh(model, want, seen);
    const params = { url, "charm-origin": origin, force: false };
    const added = await model.call<{ "charm-origin": CharmOrigin }>("Charms.AddCharm", params);
    type Info = { meta?: { resources?: Record<string, CharmResource> } };
    const { meta } = await model.call<Info>("Charms.CharmInfo", { url });
    return {
        url,
        origin: { ...added["charm-origin"], ...(channel && defined(channel)) },
        resources: Object.values(meta?.resources ?? {}),
    };
}

async function addFromFile(model: ModelSession, want: Want, attempt: Attempt<ApplicationShape>) {
    const [file, { origin }] = await Promise.all([readLocalCharm(want.charm), installed(model, want.name)]);
    const platform = {
        architecture: origin.architecture,
        base: want.base === undefined ? origin.base : parseBase(want.base),
    };
    return { ...(await addLocal(model, file, platform, attempt)), resources: resourcesOf(file) };
}

/** `juju refresh`. */
async function refresh(model: ModelSession, want: Want, seen: Seen, attempt: Attempt<ApplicationShape>): Promise<void> {
    const added = await (isPath(want.charm) ? addFromFile(model, want, attempt) : addFromStore(model, want, seen));
    const present = await listResources(model, want.name);
    const renewed = added.resources.filter(({ name }) => {
        const origin = present.find((one) => one.name === name)?.origin;
        // Juju 4 adds a new resource by itself, and refuses to stage one.
        return origin === undefined ? !seen.isJuju4 : origin !== "upload" && !isPath(want.charm);
    });
    const isNewBase = seen.isJuju4 && charmDrift(want, seen).base !== undefined;
    await setCharm(model, want.name, added, await stageResources(model, want, added, renewed), isNewBase);
}

function charmDrift(want: Want, { status, files }: Seen) {
    const { charm, revision } = charmOf(status);
    const declared = isPath(want.charm) ? (files.charm?.name ?? charm) : want.charm;
    return defined({
        charm: charm === declared ? undefined : charm,
        revision: (want.revision ?? revision) === revision ? undefined : revision,
        channel:
            want.channel === undefined || isOnChannel(want.channel, status["charm-channel"])
                ? undefined
                : status["charm-channel"],
        base: want.base === undefined || isOnBase(want.base, status.base) ? undefined : formatBase(status.base),
    });
}

const REFRESH = "refresh the charm";

const isRebuilt = ({ files }: Seen, { memo }: View<ApplicationShape>) =>
    files.charm !== undefined && files.charm.digest !== memo.localCharm?.digest;

/** Whether it runs a charm from another source than the declared one. One that we did not upload may go by its name. */
function isFromElsewhere(want: Want, seen: Seen, view: View<ApplicationShape>): boolean {
    const { localCharm } = view.memo;
    if (!isPath(want.charm)) return localCharm !== undefined;
    // A file that is missing is taken to be unchanged, unless another is named.
    if (!seen.files.charm && view.asks("charm") && !view.done.has(REFRESH)) return true;
    return isRebuilt(seen, view) || !isLocal(seen.status) || localCharm?.revision !== charmOf(seen.status).revision;
}

export function needsRefresh(want: Want, seen: Seen, view: View<ApplicationShape>): boolean {
    const { channel, revision, base } = charmDrift(want, seen);
    const baseByRefresh = seen.isKubernetes || seen.isJuju4;
    return !!channel || revision !== undefined || (!!base && baseByRefresh) || isFromElsewhere(want, seen, view);
}

/** Few charms can go back once their upgrade hooks have run. */
export function refreshing(seen: Seen, view: View<ApplicationShape>): Harm {
    const { status } = seen;
    const source = isLocal(status) ? "a local charm" : status["charm-channel"];
    return discards(`refresh it from revision ${charmOf(status).revision} of ${source}`, {
        askedBy: ["charm", "channel", "revision", "base"],
        isShown: isRebuilt(seen, view),
    });
}

export const charm: Aspect = {
    drift: charmDrift,
    judge(want, seen, view) {
        const live = charmDrift(want, seen);
        if (live.charm) return failed(`it runs the charm ${live.charm}, not ${want.charm}`);
        if (needsRefresh(want, seen, view)) {
            return actIn(want, REFRESH, (model, attempt) => refresh(model, want, seen, attempt), {
                harm: refreshing(seen, view),
            });
        }
        if (!live.base || want.base === undefined) return undefined;
        const args = [
            { tag: { tag: `application-${want.name}` }, channel: parseBase(want.base).channel, force: false },
        ];
        return actIn(want, "set the base", (model) => model.one("Application.UpdateApplicationBase", { args }));
    },
};
