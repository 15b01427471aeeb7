/** The requests that find a charm, bring it into a model, and give it to an application. */
import type { Attempt } from "../../../core/attempt";
import { ConfirmedError } from "../../../util/errors";
import type { LocalCharm } from "../../charms/local";
import { charmOf } from "../../charms/url";
import type { ModelSession } from "../../client/model";
import type { Base, CharmOrigin } from "../../client/wire";
import { formatChannel } from "../../notation/directives";
import type { ApplicationShape, CharmResource, Want } from "./shape";

/** A charm that the model has. */
export interface Added {
    url: string;
    origin: CharmOrigin;
}

export async function installed(model: ModelSession, application: string): Promise<Added> {
    type Reply = { url: string; "charm-origin": CharmOrigin };
    const reply = await model.call<Reply>("Application.GetCharmURLOrigin", { application, branch: "" });
    return { url: reply.url, origin: reply["charm-origin"] };
}

/** Once in an operation, however often the write that needs it is tried. */
export async function addLocal(
    model: ModelSession,
    { name, digest, content }: LocalCharm,
    platform: { architecture?: string; base?: Base },
    { notes }: Attempt<ApplicationShape>,
): Promise<Added> {
    if (notes.uploaded?.digest !== digest) notes.uploaded = { digest, url: await model.uploadCharm(name, content) };
    const { url } = notes.uploaded;
    return {
        url,
        origin: { source: "local", type: "charm", id: "", revision: charmOf({ charm: url }).revision, ...platform },
    };
}

/** Resolves to the ids by name. A local charm's resources are all to be uploaded. Revision -1 is the channel's. */
export async function stageResources(
    model: ModelSession,
    want: Pick<Want, "name" | "resources">,
    { url, origin }: Added,
    resources: Pick<CharmResource, "name" | "type" | "path">[],
): Promise<Record<string, string | undefined>> {
    if (resources.length === 0) return {};
    const described = resources.map(({ name, type, path }) => {
        const declared = want.resources[name];
        const revision = typeof declared === "number" ? declared : -1;
        const source = origin.source === "local" ? { origin: "upload", revision: 0 } : { origin: "store", revision };
        return { name, type, path, ...source, fingerprint: null, size: 0 };
    });
    const params = {
        tag: `application-${want.name}`,
        url,
        "charm-origin": origin,
        macaroon: null,
        resources: described,
    };
    type Staged = { "pending-ids": string[] | null; error?: { message: string } };
    const staged = await model.call<Staged>("Resources.AddPendingResources", params);
    if (staged.error) throw new ConfirmedError(staged.error.message);
    return Object.fromEntries(resources.map(({ name }, at) => [name, staged["pending-ids"]?.[at]]));
}

export const resourcesOf = ({ resources }: LocalCharm) =>
    Object.entries(resources).map(([name, { type, filename }]) => ({ name, type, path: filename }));

export function setCharm(
    model: ModelSession,
    application: string,
    { url, origin }: Added,
    ids: object,
    isNewBase = false,
) {
    return model.call("Application.SetCharm", {
        application,
        "charm-url": url,
        "charm-origin": origin,
        channel: formatChannel(origin),
        "resource-ids": ids,
        generation: "",
        force: false,
        "force-base": isNewBase,
        "force-units": false,
    });
}
