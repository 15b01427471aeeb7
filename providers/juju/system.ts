import { ConfirmedError } from "../util/errors";
import type { StackConfig, System } from "../core/system";
import { valuesAt } from "../util/values";
import { hasCliFiles } from "./client/cli-files";
import type { Controller } from "./client/controller";
import { ambientSources, namesServer, resolveAccess, type Access, type Connection, type Login } from "./connection";
import { isOfferUrl, parseOfferUrl } from "./notation/names";

export interface Settings {
    own: Access;
    /** The controller that holds the offer, where that may be another. */
    offering?: Access;
}

function offeringAccess(inputs: { offerConnection?: Connection }, config: StackConfig): Access | undefined {
    if (inputs.offerConnection) return resolveAccess(inputs.offerConnection, config);
    const offers = ["offer", "endpoints.*.offer", "url"].flatMap((path) => valuesAt(inputs, path)) as string[];
    const controller = offers.filter(isOfferUrl).map(parseOfferUrl)[0]?.controller;
    if (controller === undefined) return undefined;
    if (hasCliFiles()) return resolveAccess({ controller }, config);
    throw new ConfirmedError(
        `the offer's URL names controller "${controller}", and there are no Juju CLI files to look it up in. ` +
            `Say how to reach it with offerConnection, or drop "${controller}:" if it is this controller`,
    );
}

function secretsOf(login: Login): string[] {
    if ("cookies" in login) return login.cookies.map(({ value }) => value);
    return ["password" in login ? login.password : login.clientSecret];
}

export const juju: System<Controller, Settings> = {
    name: "juju",
    settings: (inputs: { connection?: Connection; offerConnection?: Connection }, config) => ({
        own: resolveAccess(inputs.connection, config),
        offering: offeringAccess(inputs, config),
    }),
    connect({ own, offering }) {
        const client = require("./client/controller") as { Controller: typeof Controller };
        return new client.Controller(own, offering);
    },
    close: (client) => client.close(),
    identify: async (client) => (await client.about()).uuid,
    secrets: ({ own, offering }) => [own, offering].flatMap((access) => (access ? secretsOf(access.login) : [])),
    checkup: {
        isConfigured: (config) => ambientSources(config).some(namesServer) || hasCliFiles(),
        async examine(_config, connect) {
            const client = connect({});
            const [{ version, address, user }, models] = await Promise.all([client.about(), client.listModels()]);
            return `Juju ${version} at ${address}, logged in as ${user}, who can see ${models.length} model(s)`;
        },
    },
};
