/** The objects that a Terraform state manages, read from their servers. */
import type { Inventory, Listed } from "../../providers/core/inventory";
import type { StackConfig } from "../../providers/core/system";
import { handleOf, listObjects } from "../../providers/kubevirt/inventory";
import { listNodes } from "../../providers/talos/inventory";
import { listerOf, listOn } from "./servers";
import { readState, type Managed } from "./terraform-state";
import { CLAIMS, isTalos, jujuModelOf, objectOf } from "./terraform-types";

export async function listManaged(file: string, config: StackConfig): Promise<Inventory & { addresses: string[] }> {
    const managed = readState(file);
    const mappable = (system: string) => managed.filter(({ type }) => type.startsWith(system) && CLAIMS[type]);
    const models = [...new Set(mappable("juju_").flatMap((one) => jujuModelOf(one) ?? []))];
    const refs = managed.flatMap((one) => objectOf(one) ?? []);
    const found = [
        mappable("libvirt_").length > 0 && (await listOn("libvirt", listerOf("libvirt"), [], config)),
        models.length > 0 && (await listOn("juju", listerOf("juju"), models, config)),
        refs.length > 0 && (await listOn("kubevirt", listObjects, refs, config)),
    ].flatMap((inventory) => (inventory ? inventory.resources : []));
    const cluster = await clusterIn(managed, config);

    const [taken, notes, addresses]: [Set<Listed>, string[], string[]] = [new Set(), [...cluster.notes], []];
    const matches = matcher(found);
    for (const one of managed) {
        const isInCluster = isTalos(one) && cluster.resources.length > 0;
        const listed = isInCluster ? [] : matches(one);
        if (typeof listed === "string") {
            notes.push(`${one.address} is left out: ${listed}`);
            continue;
        }
        const [first] = listed;
        if (first && listed.filter(({ token }) => token === first.token).length === 1) first.label = one.label;
        listed.forEach((resource) => taken.add(resource));
        addresses.push(one.address);
    }
    return { resources: [...found.filter((one) => taken.has(one)), ...cluster.resources], notes, addresses };
}

/** All that a Terraform resource manages, or why that cannot be taken. */
function matcher(found: Listed[]): (one: Managed) => Listed[] | string {
    const keyOf = (token: string, handle: string) => `${token.startsWith("kubevirt") ? "" : token} ${handle}`;
    const byHandle = new Map(
        found.flatMap((one) => one.handles.map((handle) => [keyOf(one.token, handle), one] as const)),
    );
    return (one) => {
        const ref = objectOf(one);
        const claims = ref ? [["kubevirt", handleOf(ref)] as const] : CLAIMS[one.type]?.(one);
        if (!claims) return "this package has no equivalent";
        const listed = claims.flatMap(([token, handle]) => byHandle.get(keyOf(token, handle)) ?? []);
        return listed.length > 0 && listed.length === claims.length
            ? listed
            : "the server does not have it, or it is stopped";
    };
}

function clusterIn(managed: Managed[], config: StackConfig): Promise<Inventory> {
    const applied = managed.filter(({ type }) => type === "talos_machine_configuration_apply");
    const [ca = "", crt = "", key = ""] = ["ca_certificate", "client_certificate", "client_key"].map((part) =>
        applied[0]?.text(`client_configuration.${part}`),
    );
    const nodes = applied.flatMap((one) => one.text("node") ?? []);
    if (nodes.length === 0) return Promise.resolve({ resources: [], notes: [] });
    return listOn(
        "talos",
        listNodes,
        { nodes, endpoint: applied[0]?.text("endpoint"), credentials: { ca, crt, key } },
        config,
    );
}

/** For a POSIX shell. */
export const releaseCommand = (address: string): string => `terraform state rm '${address.replaceAll("'", "'\\''")}'`;
