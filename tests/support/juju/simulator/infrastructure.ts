/** Spaces and storage pools. */
import type { Call, Methods } from ".";
import { bulk, fail, JujuError, notFound, untag } from "./state";

const subnet = ({ cidr, space }) => ({
    cidr,
    life: "alive",
    "space-tag": `space-${space}`,
    "vlan-tag": 0,
    zones: null,
});

function requireJuju3({ sim }: Call): void {
    if (sim.isJuju4) throw new JujuError("not yet available in 4.0.12", "not yet available; try again later");
}

export const infrastructure: Methods = {
    "Spaces.ListSpaces": (_params, { model }) => ({
        results: [...model.spaces].map(([name, id]) => ({
            name,
            id,
            subnets: model.subnets.filter(({ space }) => space === name).map(subnet),
        })),
    }),
    "Spaces.CreateSpaces": ({ spaces }, { model }) =>
        bulk(spaces, ({ "space-tag": tag, cidrs }) => {
            if (model.spaces.has(untag(tag)))
                throw new JujuError(`space "${untag(tag)}" already exists`, "already exists");
            model.spaces.set(untag(tag), String(model.next("space", 1)));
            for (const one of model.subnets) if (cidrs.includes(one.cidr)) one.space = untag(tag);
        }),
    "Spaces.MoveSubnets": ({ args }, { model }) =>
        bulk(args, ({ "space-tag": tag, subnets }) => {
            for (const one of model.subnets) if (subnets.includes(`subnet-${one.id}`)) one.space = untag(tag);
            return { "new-space": tag };
        }),
    "Spaces.RemoveSpace": (params, { model, sim }) =>
        bulk(params["space-param"], ({ space: { tag }, "dry-run": dryRun }) => {
            const bound = [...model.applications.values()].filter(({ bindings }) =>
                Object.values(bindings).includes(untag(tag)),
            );
            // A refusal is no error.
            if (bound.length > 0) return { bindings: bound.map(({ name }) => ({ tag: `application-${name}` })) };
            if (!model.spaces.has(untag(tag))) throw notFound("space");
            if (dryRun) return;
            model.spaces.delete(untag(tag));
            if (!sim.isJuju4) return;
            for (const one of model.subnets) if (one.space === untag(tag)) one.space = "alpha";
        }),
    "Subnets.SubnetsByCIDR": ({ cidrs }, { model }) =>
        bulk(cidrs, (cidr) => ({
            subnets: model.subnets.filter((one) => one.cidr === cidr).map((one) => ({ ...subnet(one), id: one.id })),
        })),

    "Storage.ListPools": ({ filters }, { model }) =>
        bulk(filters, ({ names }) => ({
            "storage-pools": [...model.pools].flatMap(([name, pool]) =>
                (names?.includes(name) ?? true) ? { name, ...pool } : [],
            ),
        })),
    "Storage.CreatePool": ({ pools }, { model }) =>
        bulk(pools, ({ name, provider, attrs }) => {
            if (model.pools.has(name)) throw new JujuError(`storage pool "${name}" already exists`, "already exists");
            model.pools.set(name, { provider, attrs });
        }),
    "Storage.UpdatePool"({ pools }, call) {
        requireJuju3(call);
        return bulk(
            pools,
            ({ name, attrs }) => void ((call.model.pools.get(name) ?? fail(notFound("pool"))).attrs = attrs),
        );
    },
    "Storage.RemovePool"({ pools }, call) {
        requireJuju3(call);
        return bulk(pools, ({ name }) => void (call.model.pools.delete(name) || fail(notFound(`pool "${name}"`))));
    },
};
