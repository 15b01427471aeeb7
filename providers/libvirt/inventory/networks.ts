import { Listed } from "../../core/inventory";
import type { Libvirt } from "../client/client";
import { EVERYTHING } from "../client/rpc/host";
import * as networks from "../client/rpc/networks";
import { listNetworks as listAll } from "../client/rpc/listings";
import { reservationsIn } from "../networks/entries";
import { canonical } from "../networks/ip";
import { layoutOf } from "../networks/layout";
import { readNetwork } from "../networks/reading";
import type { Xml } from "../xml";

/** By name. */
export async function listNetworks(libvirt: Libvirt, notes: string[]): Promise<Map<string, Listed>> {
    const listed = new Map<string, Listed>();
    for (const name of (await libvirt.call(listAll, EVERYTHING)).map((one) => one.name).sort()) {
        const reading = await readNetwork(libvirt, name);
        if (reading?.live && (await libvirt.call(networks.isPersistent, reading.handle))) {
            const autostart = (await libvirt.call(networks.autostart, reading.handle)) === 1;
            const args = { name, ...inputsOf(reading.defined), autostart };
            listed.set(name, new Listed("libvirt:Network", name, args).with({ handles: [name] }));
        } else {
            notes.push(`The network "${name}" is left out: it is ${reading?.live ? "transient" : "stopped"}`);
        }
    }
    return listed;
}

const some = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);

function inputsOf(xml: Xml) {
    const { dns, bridge, ...layout } = layoutOf(xml);
    const addressAt = (one: Xml, path: string) => canonical(one.text(path) ?? "");
    const ranges = xml
        .all("ip/dhcp/range")
        .map((one) => ({ start: addressAt(one, "@start"), end: addressAt(one, "@end") }));
    const reservations = reservationsIn(xml);
    const hosts = xml.all("dns/host").map((host) => ({
        address: addressAt(host, "@ip"),
        hostnames: host.all("hostname").map(({ node }) => node.textContent ?? ""),
    }));
    const dhcp =
        ranges.length + reservations.length > 0 ? { ranges, reservations: some(reservations) } : { enabled: false };
    const names = {
        enabled: dns.enabled && undefined,
        domain: dns.domain,
        localOnly: dns.localOnly || undefined,
        forwarders: some(dns.forwarders),
        // The input takes each address once. Entries that are not declared stay.
        hosts: some(hosts.filter(({ address }) => hosts.filter((other) => other.address === address).length === 1)),
    };
    return {
        ...layout,
        // libvirt numbers its own bridges.
        bridge: layout.mode !== "bridge" && /^virbr\d+$/.test(bridge ?? "") ? undefined : bridge,
        dhcp: layout.subnets.length > 0 ? dhcp : undefined,
        dns: Object.values(names).some((value) => value !== undefined) ? names : undefined,
    };
}
