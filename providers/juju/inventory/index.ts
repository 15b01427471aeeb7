/** What models have, for `pulumi-confirmed import juju`. */
import { Listed, type Lister } from "../../core/inventory";
import { ConfirmedError } from "../../util/errors";
import { mapFewAtOnce } from "../../util/turns";
import type { Controller, ModelEntry } from "../client/controller";
import { isAlive } from "../client/wire";
import { withoutController } from "../models/saas";
import { listApplication } from "./applications";
import { listInfrastructure } from "./infrastructure";
import { listModel, listOffers, listSecrets, member, type Within } from "./models";

export const list: Lister = async (references, reach) => {
    if (references.length === 0) throw new ConfirmedError("name the models to import");
    const client = reach.client<Controller>();
    const entries = new Map<string, ModelEntry>();
    for (const reference of references) {
        const entry = await client.findModel(reference);
        if (!entry)
            throw new ConfirmedError(`there is no model "${reference}". Name another user's model as "owner/name"`);
        entries.set(entry.uuid, entry);
    }

    const [resources, notes, models]: [Listed[], string[], Within[]] = [[], [], []];
    const offers = new Map<string, Listed>();
    for (const entry of entries.values()) {
        const [within, ...grants] = await listModel(client, entry);
        const secrets = await listSecrets(within);
        const alive = [...within.status.applications].filter(([, { life }]) => isAlive(life));
        const applications = await mapFewAtOnce(alive, ([name, status]) =>
            listApplication(within, name, status, secrets.byUri),
        );
        for (const application of applications) within.ends.set(application.args.name as string, application);
        const offered = await listOffers(client, within, offers, notes);
        resources.push(
            within.model,
            ...grants,
            ...(await listInfrastructure(within)),
            ...secrets.byUri.values(),
            ...applications,
            ...secrets.grants(),
            ...offered,
        );
        if (within.status.machines.size > 0)
            notes.push(`The machines of "${entry.name}" are not declared. Their units stay where they are`);
        models.push(within);
    }
    // Last, since an offer may be in any of the models.
    for (const within of models) resources.push(...listConsumedOffers(within, offers), ...listIntegrations(within));
    return { resources, notes };
};

function listConsumedOffers(within: Within, offers: Map<string, Listed>): Listed[] {
    return [...within.status.saas].flatMap(([name, { life, "offer-url": url }]) => {
        // An offering model lists each consumer as a SAAS that has no URL.
        if (!url || !isAlive(life)) return [];
        const saas = member(within, "juju:ConsumedOffer", name, { name, offer: offers.get(url) ?? url });
        saas.handles.push(...within.model.handles.map((model) => `${model} ${withoutController(url)}`));
        within.ends.set(name, saas);
        return [saas];
    });
}

function listIntegrations(within: Within): Listed[] {
    return within.status.relations.flatMap(({ endpoints: ends }) => {
        // Juju makes peer relations itself, and a consumer's relation belongs to the consuming model.
        if (ends.length !== 2 || !ends.every(({ application }) => within.ends.has(application))) return [];
        const sorted = ends.toSorted((one, other) => one.application.localeCompare(other.application));
        const endpoints = sorted.map(({ application, name }) => ({
            application: within.ends.get(application),
            endpoint: name,
        }));
        const integration = member(within, "juju:Integration", sorted.map((end) => end.application).join("-"), {
            endpoints,
        });
        const isLocal = ({ application }: (typeof ends)[number]) => within.status.applications.has(application);
        const spelt = sorted.map((end) =>
            isLocal(end)
                ? `${end.application}:${end.name}`
                : withoutController(within.status.saas.get(end.application)?.["offer-url"] ?? ""),
        );
        integration.handles = within.model.handles.map((model) => `${model} ${spelt.sort().join(" ")}`);
        return [integration];
    });
}
