import assert from "node:assert/strict";
import { uniqueName } from "../../driver";
import { doing, type Kinds } from "./kind";

export const infrastructure: Kinds = {
    async Space({ operator, name, addModel }) {
        const model = await addModel(name);
        const all = async () => (await operator.call(model, "Spaces.ListSpaces")).results;
        const own = async () => (await all()).filter((space) => space.name.startsWith(name));
        const [one, other] = await operator.subnets(model);
        const create = (space: string, cidrs: string[]) =>
            operator.call(model, "Spaces.CreateSpaces", { spaces: [{ "space-tag": `space-${space}`, cidrs }] });
        return {
            args: { model, cidrs: one ? [one] : [] },
            update: { cidrs: [other] },
            replace: { name: `${name}-b` },
            instances: async () => (await own()).map(({ id }) => id),
            async verify(args) {
                const [space] = await own();
                assert.deepEqual(
                    [space.name, (space.subnets ?? []).map(({ cidr }) => cidr)],
                    [args.name ?? name, args.cidrs],
                );
            },
            drift: () => create("rival", [one]),
            async vanish() {
                // Juju 3.6 would lose its subnets.
                await create(uniqueName("heir"), one ? [one] : []);
                await operator.call(model, "Spaces.RemoveSpace", {
                    "space-param": [{ space: { tag: `space-${name}` } }],
                });
            },
            byHand: doing(() => create(name, [])),
        };
    },

    async StoragePool({ operator, isJuju4, name, addModel }) {
        const model = await addModel(name);
        const own = async () =>
            (await operator.call(model, "Storage.ListPools", { filters: [{}] })).results[0]["storage-pools"].filter(
                (pool) => pool.name === name,
            );
        const write = (method: string) =>
            doing(() =>
                operator.call(model, method, { pools: [{ name, provider: "tmpfs", attrs: { tier: "theirs" } }] }),
            );
        return {
            args: { model, provider: "tmpfs", attributes: { tier: "gold", copies: 2 } },
            update: { attributes: { zone: "a" } },
            replace: isJuju4 ? undefined : { provider: "rootfs" },
            survivesDelete: isJuju4,
            instances: async () => (await own()).map(({ provider }) => provider),
            async verify(args) {
                const texts = (values: object) => Object.entries(values).map(String).sort();
                const [{ provider, attrs }] = await own();
                assert.deepEqual([provider, texts(attrs)], [args.provider, texts(args.attributes)]);
            },
            drift: write("Storage.UpdatePool"),
            vanish: () => operator.call(model, "Storage.RemovePool", { pools: [{ name }] }),
            byHand: write("Storage.CreatePool"),
        };
    },
};
