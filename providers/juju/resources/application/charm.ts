/** Which charm an application runs, and the resources that come with it. */
import { createHash } from "node:crypto";
import { discards, interrupts, type Harm } from "../../../core/harm";
import { failed } from "../../../core/verdict";
import { ConfirmedError } from "../../../util/errors";
import type { ModelSession } from "../../client/model";
import type { ApplicationStatus, Base, CharmOrigin } from "../../client/wire";
import { actIn, defined } from "../../models/common";
import { formatBase, formatChannel, isOnBase, isOnChannel, parseBase, parseChannel } from "../../notation/directives";
import { listResources } from "./observe";
import type { Aspect, CharmResource, Seen, Want } from "./shape";

export function charmOf({ charm: url, "charm-rev": revision }: ApplicationStatus): { charm: string; revision: number } {
    const [, charm = url, inUrl] = /([^/:]+)-(\d+)$/.exec(url) ?? [];
    return { charm, revision: revision ?? Number(inUrl ?? 0) };
}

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

const installed = (model: ModelSession, application: string) =>
    model.call<{ url: string; "charm-origin": CharmOrigin }>("Application.GetCharmURLOrigin", {
        application,
        branch: "",
    });

/** Revision -1 is whichever the channel has. */
async function stageResources(
    model: ModelSession,
    want: Want,
    url: string,
    origin: CharmOrigin,
    resources: Pick<CharmResource, "name" | "type" | "path">[],
) {
    if (resources.length === 0) return {};
    const staged = await model.call<{ "pending-ids": string[] | null; error?: { message: string } }>(
        "Resources.AddPendingResources",
        {
            tag: `application-${want.name}`,
            url,
            "charm-origin": origin,
            macaroon: null,
            resources: resources.map(({ name, type, path }) => {
                const revision = want.resources[name];
                return {
                    name,
                    type,
                    path,
                    origin: "store",
                    revision: typeof revision === "number" ? revision : -1,
                    fingerprint: null,
                    size: 0,
                };
            }),
        },
    );
    if (staged.error) throw new ConfirmedError(staged.error.message);
    return Object.fromEntries(resources.map(({ name }, at) => [name, staged["pending-ids"]?.[at]]));
}

function setCharm(model: ModelSession, want: Want, url: string, origin: CharmOrigin, resourceIds: object) {
    return model.call("Application.SetCharm", {
        application: want.name,
        "charm-url": url,
        "charm-origin": origin,
        channel: formatChannel(origin),
        "resource-ids": resourceIds,
        generation: "",
        force: false,
        "force-base": false,
        "force-units": false,
    });
}

/** Where a refresh leads. Without a declared revision, only a change of channel brings another. */
export async function resolveRefresh(model: ModelSession, want: Want, { status }: Seen) {
    const { "charm-origin": current } = await installed(model, want.name);
    const channel =
        want.channel !== undefined && !isOnChannel(want.channel, status["charm-channel"])
            ? parseChannel(want.channel)
            : undefined;
    const revision = want.revision ?? (channel ? undefined : current.revision);
    const base = want.base === undefined ? current.base : parseBase(want.base);
    // Given the id, Charmhub answers with the channel's latest, whatever revision is asked for.
    const asked = { ...current, ...channel, base, revision, id: "", hash: undefined };
    const { url, "charm-origin": resolved } = await resolveCharm(model, want.charm, asked);
    return { url, origin: { ...resolved, base }, channel };
}

/** `juju refresh`. */
async function refresh(model: ModelSession, want: Want, seen: Seen): Promise<void> {
    const { url, origin: resolved, channel } = await resolveRefresh(model, want, seen);
    const added = await model.call<{ "charm-origin": CharmOrigin }>("Charms.AddCharm", {
        url,
        "charm-origin": resolved,
        force: false,
    });
    const origin = { ...added["charm-origin"], ...(channel && defined(channel)) };

    type Info = { meta?: { resources?: Record<string, CharmResource> } };
    const [{ meta }, present] = await Promise.all([
        model.call<Info>("Charms.CharmInfo", { url }),
        listResources(model, want.name),
    ]);
    const isUploaded = (name: string) => present.some((one) => one.name === name && one.origin === "upload");
    const fromStore = Object.values(meta?.resources ?? {}).filter(({ name }) => !isUploaded(name));
    await setCharm(model, want, url, origin, await stageResources(model, want, url, origin, fromStore));
}

function charmDrift(want: Want, { status }: Seen) {
    const { charm, revision } = charmOf(status);
    return defined({
        charm: charm === want.charm ? undefined : charm,
        revision: (want.revision ?? revision) === revision ? undefined : revision,
        channel:
            want.channel === undefined || isOnChannel(want.channel, status["charm-channel"])
                ? undefined
                : status["charm-channel"],
        base: want.base === undefined || isOnBase(want.base, status.base) ? undefined : formatBase(status.base),
    });
}

export function needsRefresh(want: Want, seen: Seen): boolean {
    const { channel, revision, base } = charmDrift(want, seen);
    return !!channel || revision !== undefined || (!!base && (seen.isKubernetes || seen.isJuju4));
}

/** Few charms can go back once their upgrade hooks have run. */
export const refreshing = ({ status }: Seen): Harm =>
    discards(`refresh it from revision ${charmOf(status).revision} of ${status["charm-channel"]}`, {
        askedBy: ["channel", "revision", "base"],
    });

export const charm: Aspect = {
    drift: charmDrift,
    judge(want, seen) {
        const live = charmDrift(want, seen);
        if (live.charm) return failed(`it runs the charm ${live.charm}, not ${want.charm}`);
        if (needsRefresh(want, seen)) {
            return actIn(want, "refresh the charm", (model) => refresh(model, want, seen), {
                harm: refreshing(seen),
            });
        }
        if (!live.base || want.base === undefined) return undefined;
        const args = [
            { tag: { tag: `application-${want.name}` }, channel: parseBase(want.base).channel, force: false },
        ];
        return actIn(want, "set the base", (model) => model.one("Application.UpdateApplicationBase", { args }));
    },
};

const imageDetails = (image: string) => JSON.stringify({ ImageName: image });

function holds(declared: number | string, live: CharmResource): boolean {
    if (typeof declared === "number") return live.origin === "store" && live.revision === declared;
    return live.fingerprint === createHash("sha384").update(imageDetails(declared)).digest("base64");
}

export const resources: Aspect = {
    // An image that was attached by hand cannot be read back, so a refresh marks the application for repair instead.
    drift: () => ({}),
    judge(want, seen) {
        for (const [name, declared] of Object.entries(want.resources)) {
            const live = seen.resources.find((resource) => resource.name === name);
            if (!live)
                return failed(
                    `the charm has no resource "${name}". It has: ${seen.resources.map((one) => one.name).join(", ") || "none"}`,
                );
            if (holds(declared, live)) continue;
            const harm = interrupts(`give its units another resource "${name}"`, {
                askedBy: ["resources", "channel", "revision"],
            });
            if (typeof declared === "string") {
                if (live.type !== "oci-image")
                    return failed(`resource "${name}" is a file, not an image. Give its revision, as a number`);
                return actIn(
                    want,
                    `attach resource ${name}`,
                    (model) => model.uploadResource(want.name, name, imageDetails(declared)),
                    { harm },
                );
            }
            return actIn(
                want,
                `set the revision of resource ${name}`,
                async (model) => {
                    const { url, "charm-origin": origin } = await installed(model, want.name);
                    await setCharm(model, want, url, origin, await stageResources(model, want, url, origin, [live]));
                },
                { harm },
            );
        }
        return undefined;
    },
};
