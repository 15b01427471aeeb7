import assert from "node:assert/strict";
import { doing, type Kinds, type Stage } from "./kind";

async function offering({ operator, name, addModel }: Stage) {
    const source = await addModel(`${name}-source`);
    await operator.deploy(source, "server", "server", 0);
    for (const at of [0, 1]) await operator.offer(source, `offer${at}`, "server", `port${at}`);
    return { source, url: (at: number) => `admin/${name}-source.offer${at}` };
}

function grantKind(
    grants: () => Promise<{ user: string; access: string }[]>,
    modify: (action: string, access: string) => () => Promise<void>,
    middle: string,
) {
    return {
        update: { access: "admin" },
        replace: { user: "bo@example" },
        instances: async () => (await grants()).map(({ user }) => user),
        verify: async (args) =>
            assert.deepEqual(
                (await grants()).map(({ user, access }) => [user, access]),
                [[args.user, args.access]],
            ),
        drift: modify("revoke", middle),
        vanish: modify("revoke", "read"),
        byHand: modify("grant", "admin"),
    };
}

export const sharing: Kinds = {
    async Offer({ operator, isJuju4, name, addModel }) {
        const model = await addModel(name);
        await operator.deploy(model, "server", "server", 0);
        const show = (offer = name) => operator.showOffer(`admin/${name}.${offer}`);
        const isEditable = !isJuju4;
        return {
            args: { model, application: "server", endpoints: ["port0"] },
            update: isEditable ? { endpoints: ["port2", "port1"] } : undefined,
            replace: isEditable ? { name: "other" } : { endpoints: ["port1"] },
            instances: async () => [await show(), await show("other")].flatMap((offer) => offer?.["offer-uuid"] ?? []),
            async verify(args, { url }) {
                const offer = await show(args.name);
                assert.deepEqual(
                    [offer["offer-url"], offer.endpoints.map((one) => one.name).sort()],
                    [url, args.endpoints.toSorted()],
                );
            },
            drift: isEditable ? () => operator.offer(model, name, "server", "port5") : undefined,
            vanish: ({ url }) => operator.removeOffer(url),
            byHand: doing(() => operator.offer(model, name, "server", "port0")),
        };
    },

    async OfferAccess(stage) {
        const { operator } = stage;
        const offer = (await offering(stage)).url(0);
        const grants = async () =>
            (await operator.showOffer(offer)).users.filter(({ user }) => user.endsWith("@example"));
        const modify = (action: string, access: string) =>
            doing(() =>
                operator.call("", "ApplicationOffers.ModifyOfferAccess", {
                    changes: [{ action, access, "user-tag": "user-ana@example", "offer-url": offer }],
                }),
            );
        return { ...grantKind(grants, modify, "consume"), args: { offer, user: "ana@example", access: "consume" } };
    },

    async ModelAccess({ operator, name, addModel }) {
        const model = await addModel(name);
        const info = () => operator.call("", "ModelManager.ModelInfo", { entities: [{ tag: `model-${model}` }] });
        const grants = async () =>
            (await info()).results[0].result.users.filter(({ user }) => user.endsWith("@example"));
        const modify = (action: string, access: string) =>
            doing(() =>
                operator.call("", "ModelManager.ModifyModelAccess", {
                    changes: [{ action, access, "user-tag": "user-ana@example", "model-tag": `model-${model}` }],
                }),
            );
        return { ...grantKind(grants, modify, "write"), args: { model, user: "ana@example", access: "write" } };
    },

    async ConsumedOffer(stage) {
        const { operator, name, addModel } = stage;
        const [model, { url }] = [await addModel(name), await offering(stage)];
        const saas = async () => (await operator.status(model))["remote-applications"];
        return {
            args: { model, offer: url(0) },
            replace: { offer: url(1) },
            instances: async () => Object.values(await saas()).map((one) => one["offer-url"]),
            verify: async (args) => assert.equal((await saas())[name]["offer-url"], args.offer),
            vanish: () => operator.removeSaas(model, name),
            byHand: doing(() => operator.consume(model, url(0), name)),
        };
    },

    async Integration(stage) {
        const { operator, name, addModel } = stage;
        const [model, { url }] = [await addModel(name), await offering(stage)];
        await operator.deploy(model, "client", "client", 0);
        const endpoints = (at: number) => [{ application: "client" }, { offer: url(at) }];
        return {
            args: { model, endpoints: endpoints(0), settleTime: "0" },
            replace: { endpoints: endpoints(1) },
            instances: () => operator.relations(model),
            async verify(args, { key }) {
                const offer = args.endpoints.find((end) => end.offer).offer;
                const at = offer.at(-1);
                assert.deepEqual(
                    [key, await operator.relations(model)],
                    [`client:port${at} offer${at}:port${at}`, [key]],
                );
                assert.ok((await operator.showOffer(offer)).connections?.length > 0, "it is registered");
            },
            vanish: ({ key }) => operator.removeRelation(model, ...key.split(" ")),
            // On Juju 4 a relation in the way is first given time to leave.
            byHand: stage.isJuju4
                ? undefined
                : doing(() =>
                      operator.consume(model, url(0)).then(() => operator.integrate(model, "client", "offer0")),
                  ),
        };
    },
};
