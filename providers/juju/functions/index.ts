import type { Query } from "../../core/catalog";
import { ConfirmedError } from "../../util/errors";
import { stableUuid } from "../../util/stable";
import * as z from "../../util/zod";
import { summarize } from "../charms/store";
import type { Controller } from "../client/controller";
import type { OfferDetails } from "../client/wire";
import { connection } from "../connection";
import { toModel } from "../models/common";
import { unitsOf } from "../models/units";
import { formatBase, formatChannel, parseBase, parseChannel } from "../notation/directives";
import {
    applicationName,
    isUuid,
    modelReference,
    offerUrl,
    parseOfferUrl,
    splitModelPath,
    untag,
    validFor,
} from "../notation/names";
import { charmOf, resolveCharm, storeOrigin } from "../resources/application/charm";
import { charmName } from "../resources/application/shape";
import { sampleOffer } from "../resources/offer";
import { juju } from "../system";

function query<Inputs extends z.ZodType, Result extends object>(
    name: string,
    inputs: Inputs,
    body: Pick<Query<z.output<Inputs>, Result, Controller>, "read" | "sample">,
): Query<z.output<Inputs>, Result, Controller> {
    return {
        token: `juju:${name}`,
        system: juju,
        inputs: inputs as z.ZodType<z.output<Inputs>>,
        references: { model: toModel },
        ...body,
    };
}

export const getModelInputs = z.strictObject({ connection, model: modelReference });

export const getModel = query("getModel", getModelInputs, {
    async read(client, args) {
        const { uuid } = await client.model(args.model);
        const info = await client.modelInfo(uuid);
        const owner = info.qualifier ?? untag(info["owner-tag"] ?? "");
        return {
            uuid,
            name: info.name,
            owner,
            cloud: untag(info["cloud-tag"]),
            region: info["cloud-region"] ?? "",
            type: info.type,
        };
    },
    sample({ model }) {
        const { owner = "admin", name } = splitModelPath(model);
        return {
            uuid: isUuid(model) ? model : stableUuid(`${owner}/${name}`),
            name,
            owner,
            cloud: "localhost",
            region: "localhost",
            type: "iaas",
        };
    },
});

export const getApplicationInputs = z.strictObject({ connection, model: modelReference, name: applicationName });

export const getApplication = query("getApplication", getApplicationInputs, {
    async read(client, { model, name }) {
        const status = await (await client.model(model)).status();
        const found = status.applications.get(name);
        if (!found) throw new ConfirmedError(`model "${model}" has no application "${name}"`);
        return {
            name,
            ...charmOf(found),
            channel: found["charm-channel"] ?? "",
            base: formatBase(found.base),
            status: found.status.status,
            units: unitsOf(status, name).map((unit) => unit.name),
        };
    },
    sample: ({ name }) => ({
        name,
        charm: name,
        revision: 1,
        channel: "latest/stable",
        base: "ubuntu@24.04",
        status: "active",
        units: [`${name}/0`],
    }),
});

export const getOfferInputs = z.strictObject({ connection, url: offerUrl });

const describeOffer = (offer: OfferDetails) => ({
    url: offer["offer-url"],
    uuid: offer["offer-uuid"],
    name: offer["offer-name"],
    application: offer["application-name"],
    endpoints: (offer.endpoints ?? []).map(({ name, role, interface: protocol }) => ({
        name,
        role,
        interface: protocol,
    })),
});

export const getOffer = query("getOffer", getOfferInputs, {
    async read({ offering }, { url }) {
        const offer = await offering.offer(url);
        if (offer) return describeOffer(offer);
        throw new ConfirmedError(`there is no offer at ${url} that ${(await offering.about()).user} may see`);
    },
    sample: ({ url }) => describeOffer(sampleOffer(url, parseOfferUrl(url).name, [parseOfferUrl(url).name])),
});

export const getCharmInputs = z.strictObject({
    connection,
    model: modelReference,
    name: charmName,
    channel: validFor(parseChannel).default("stable"),
    base: validFor(parseBase).optional(),
    architecture: z.string().default("amd64"),
});

export const getCharm = query("getCharm", getCharmInputs, {
    async read(client, { model, name, channel, base, architecture }) {
        const origin = storeOrigin({ channel, base }, architecture);
        const session = await client.model(model);
        const found = await resolveCharm(session, name, origin);
        const { revision = 0, ...resolved } = found["charm-origin"];
        return {
            name,
            revision,
            channel: formatChannel(resolved),
            bases: (found["supported-bases"] ?? []).map(formatBase),
            ...(await summarize(session, { url: found.url, name, revision })),
        };
    },
    sample: ({ name, channel, base = "ubuntu@24.04" }) => ({
        name,
        revision: 1,
        channel,
        bases: [base],
        endpoints: [],
        options: {},
        resources: {},
    }),
});
