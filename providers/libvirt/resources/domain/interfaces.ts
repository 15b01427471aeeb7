import { stableHex } from "../../../util/stable";
import { macOf, nicsOf, sourceOf } from "../../guests/reading";
import { element, type Markup, type Xml } from "../../xml";
import { pairUp } from "./context";
import type { NicWant } from "./inputs";
import type { Context } from "./shape";

const macFrom = (seed: string) => `52:54:00${stableHex(seed, 6).replace(/../g, ":$&")}`;

/**
 * dnsmasq withholds a reserved address while another MAC has a lease on it, and leases outlive guests. So a guest that
 * is made again at the same address gets the same MAC.
 */
function reservedMac({ address }: Context, { network, addresses }: NicWant): string | undefined {
    return addresses?.length ? macFrom(JSON.stringify([address, network, addresses[0]])) : undefined;
}

function attachment(nic: NicWant): { type: string; source?: Record<string, string> } {
    if (nic.network) return { type: "network", source: { network: nic.network } };
    if (nic.bridge) return { type: "bridge", source: { bridge: nic.bridge } };
    if (nic.macvtap) return { type: "direct", source: { dev: nic.macvtap, mode: nic.macvtapMode ?? "bridge" } };
    return { type: "user" };
}

export function interfacesXml(context: Context): Markup[] {
    const { want, defined, adopted, uuid } = context;
    const nics = (want.interfaces ?? []).map((nic) => ({ ...nic }));
    const isDeclared = (other: Xml) => nics.some(({ mac }) => mac === macOf(other));
    const twins = pairUp(
        nics,
        nicsOf(defined),
        (nic, other) => macOf(other) === (nic.mac ?? (isDeclared(other) ? undefined : reservedMac(context, nic))),
        (nic, other) => !nic.mac && sourceOf(other) === (nic.network ?? nic.bridge ?? nic.macvtap ?? ""),
        (nic) => !nic.mac,
    );
    const taken = new Set([...nicsOf(defined).map(macOf), ...nics.map(({ mac }) => mac)]);
    const newMac = (nic: NicWant) => {
        let mac = reservedMac(context, nic) ?? macFrom(uuid);
        while (taken.has(mac)) mac = macFrom(uuid + mac);
        taken.add(mac);
        return mac;
    };
    return nics.map((nic) => {
        const twin = twins.get(nic);
        const { type, source } = attachment(nic);
        const model = nic.model ?? (adopted && twin ? twin.text("model/@type") : "virtio");
        return element(
            "interface",
            { type },
            element("mac", { address: nic.mac ?? (twin ? macOf(twin) : newMac(nic)) }),
            source && element("source", source),
            model && element("model", { type: model }),
        );
    });
}
