import { isUtf8 } from "node:buffer";
import { Listed, looksSecret, Withheld } from "../../core/inventory";
import { mapValues, type Bag } from "../../util/values";
import type { Controller, ModelEntry } from "../client/controller";
import type { ModelSession } from "../client/model";
import type { OfferDetails, Status, WireError } from "../client/wire";
import { mark } from "../models/intents";
import { formatConstraints } from "../notation/constraints";
import { untag } from "../notation/names";

/** A model that is being listed. */
export interface Within {
    entry: ModelEntry;
    session: ModelSession;
    status: Status;
    model: Listed;
    /** Its applications and consumed offers, by name. */
    ends: Map<string, Listed>;
}

/** A resource in a model. Its handles are "<model> <name>", for each way to name the model. */
export function member({ model }: Within, token: string, name: string, args: Bag): Listed {
    return new Listed(token, name, { model, ...args }).with({ handles: model.handles.map((one) => `${one} ${name}`) });
}

/** What someone has set, with what looks like a secret withheld. */
export function settingsIn(
    all: Record<string, { value?: unknown; source: string }>,
    source: string,
    owner: string,
): Bag {
    const set = Object.entries(all).filter(
        ([, one]) => one.source === source && /string|number|boolean/.test(typeof one.value),
    );
    return mapValues(Object.fromEntries(set), ({ value }, key) =>
        looksSecret(key, value) && !value.startsWith("secret:") ? new Withheld(`${owner} ${key}`, value) : value,
    );
}

/** Juju sets these in every model. */
const BUILT_IN = /^(name|uuid|type|agent-version|authorized-keys|logging-config|secret-backend|juju-.*)$/;

/** The model, and then the grants on it. */
export async function listModel(client: Controller, entry: ModelEntry): Promise<[Within, ...Listed[]]> {
    const { uuid, name, owner } = entry;
    const session = await client.model(uuid);
    const [{ user: me }, info, status, { config }, { constraints }, annotations] = await Promise.all([
        client.about(),
        client.modelInfo(uuid),
        session.status(),
        session.call<{ config: Parameters<typeof settingsIn>[0] }>("ModelConfig.ModelGet"),
        session.call<{ constraints: Bag }>("ModelConfig.GetModelConstraints"),
        session.annotations(),
    ]);
    const theirs = <Value>(bag: Record<string, Value>, isLeftOut = (_key: string) => false) =>
        Object.fromEntries(Object.entries(bag).filter(([key]) => !key.startsWith(mark("")) && !isLeftOut(key)));
    const model = new Listed("juju:Model", name, {
        name,
        owner: owner === me ? undefined : owner,
        config: settingsIn(
            theirs(config, (key) => BUILT_IN.test(key)),
            "model",
            name,
        ),
        constraints: formatConstraints(constraints),
        annotations: theirs(annotations),
    }).with({ handles: [`${owner}/${name}`, uuid, name], plain: `${owner}/${name}` });
    const within = { entry, session, status, model, ends: new Map<string, Listed>() };
    const grants = (info.users ?? []).filter(({ user }) => user !== owner && user !== me);
    const grantOf = ({ user, access }: (typeof grants)[number]) =>
        member(within, "juju:ModelAccess", user, { user, access }).with({ label: `${name}-${user}` });
    return [within, ...grants.map(grantOf)];
}

/** The offers, which also go into `byUrl`, and the grants on them. */
export async function listOffers(client: Controller, within: Within, byUrl: Map<string, Listed>, notes: string[]) {
    const { owner, name: modelName } = within.entry;
    const { user: me, isJuju4 } = await client.about();
    const filter = { [isJuju4 ? "model-qualifier" : "owner-name"]: owner, "model-name": modelName };
    const unasked = { "offer-name": "", "application-name": "", "application-description": "", "application-user": "" };
    const Filters = [{ ...filter, ...unasked, endpoints: null, "connected-users": null, "allowed-users": null }];
    const { results } = await client.call<{ results: OfferDetails[] | null }>(
        "ApplicationOffers.ListApplicationOffers",
        { Filters },
    );
    return (results ?? []).flatMap(({ "offer-name": name, "offer-url": url, endpoints, users, ...details }) => {
        const application = within.ends.get(details["application-name"]);
        if (!application) return (notes.push(`The offer ${url} is left out: its application is being removed`), []);
        const args = { name, application, endpoints: (endpoints ?? []).map((one) => one.name).sort() };
        const offer = member(within, "juju:Offer", name, args).with({ handles: [url], plain: url });
        byUrl.set(url, offer);
        const isImplied = ({ user, access }: { user: string; access: string }) =>
            user === owner || user === me || (user === "everyone@external" && access === "read");
        const grants = (users ?? [])
            .filter((grant) => !isImplied(grant))
            .map(({ user, access }) =>
                new Listed("juju:OfferAccess", `${name}-${user}`, { offer, user, access }).with({
                    handles: [`${url} ${user}`],
                }),
            );
        return [offer, ...grants];
    });
}

interface SecretListing {
    uri: string;
    "owner-tag": string;
    label?: string;
    description?: string;
    value?: { data?: Record<string, string>; error?: WireError };
    access?: { "target-tag": string }[] | null;
}

/** The model's own secrets, not those of its charms. Ask for `grants` once the applications are listed. */
export async function listSecrets(within: Within) {
    const params = { filter: {}, "show-secrets": true };
    const { results } = await within.session.call<{ results: SecretListing[] | null }>("Secrets.ListSecrets", params);
    const byUri = new Map<string, Listed>();
    const granted: [Listed, string, string][] = [];
    for (const { uri, label: name, description, value, access, ...listing } of results ?? []) {
        if (!listing["owner-tag"].startsWith("model-")) continue;
        const id = uri.replace(/^.*[:/]/, "");
        const bytes = mapValues(value?.data ?? {}, (text) => Buffer.from(text, "base64"));
        const obstacle =
            value?.error?.message ??
            (!name ? "it has no name" : !Object.values(bytes).every(isUtf8) && "it is not text");
        if (obstacle || !name) {
            within.model.notes.push(`Its secret ${name ?? uri} is left out: ${obstacle}`);
            continue;
        }
        const args = { name, description, value: mapValues(bytes, String) };
        const secret = member(within, "juju:Secret", name, args).with({ options: { protect: true } });
        byUri.set(`secret:${id}`, secret);
        for (const grant of access ?? []) granted.push([secret, id, untag(grant["target-tag"])]);
    }
    const grants = () =>
        granted.flatMap(([secret, id, name]) => {
            const application = within.ends.get(name);
            const grant = member(within, "juju:SecretAccess", `${id} ${name}`, { secret, application });
            return application ? [grant.with({ label: `${name}-${secret.label}` })] : [];
        });
    return { byUri, grants };
}
