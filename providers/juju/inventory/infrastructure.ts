import { looksSecret, Withheld, type Listed } from "../../core/inventory";
import { mapValues } from "../../util/values";
import { hasCode } from "../client/refusal";
import { DEFAULT_SPACE, listSpaces } from "../resources/space";
import { listPools } from "../resources/storage-pool";
import { member, type Within } from "./models";

/** Juju makes these for a cloud, besides one that is named after each provider. */
const BUILT_IN_POOLS = ["ebs-ssd", "azure-premium", "lxd-zfs", "lxd-btrfs"];

async function spacesOf({ session, status }: Within) {
    if (status.isKubernetes) return [];
    return listSpaces(session).catch((error: unknown) => {
        if (hasCode(error, "not supported")) return [];
        throw error;
    });
}

/** The spaces and storage pools that someone has made. */
export async function listInfrastructure(within: Within): Promise<Listed[]> {
    const [spaces, pools] = await Promise.all([spacesOf(within), listPools(within.session)]);
    return [
        ...spaces
            .filter(({ name }) => name !== DEFAULT_SPACE)
            .map((space) => member(within, "juju:Space", space.name, { ...space })),
        ...pools
            .filter(({ name, provider }) => name !== provider && !BUILT_IN_POOLS.includes(name))
            .map(({ name, provider, attributes }) =>
                member(within, "juju:StoragePool", name, {
                    name,
                    provider,
                    attributes: mapValues(attributes, (value, key) =>
                        looksSecret(key, value) ? new Withheld(`${name} ${key}`, value) : value,
                    ),
                }),
            ),
    ];
}
