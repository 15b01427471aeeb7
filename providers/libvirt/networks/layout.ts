/** The parts of a network that change only when it starts again. */
import { isDeepStrictEqual } from "node:util";
import { asJson } from "../../util/values";
import { element, textElement, Xml } from "../xml";
import { append, copyOf, overlay, remove } from "../xml/tree";
import type { NetworkWant } from "./inputs";
import { canonical, Cidr, isV6, prefixOfMask } from "./ip";

const DNSMASQ = "http://libvirt.org/schemas/network/dnsmasq/1.0";

/** Of an `<ip>` or a `<route>`. */
export function cidrOf(xml: Xml): Cidr {
    const address = xml.text("@address") ?? "";
    const mask = xml.text("@netmask");
    const firstByte = parseInt(address);
    const byClass = isV6(address) ? 64 : firstByte < 128 ? 8 : firstByte < 192 ? 16 : 24;
    return new Cidr(`${address}/${xml.text("@prefix") ?? (mask ? prefixOfMask(mask) : byClass)}`);
}

/** In the form of the inputs. */
export function layoutOf(xml: Xml) {
    return {
        mode: xml.find("forward") ? (xml.text("forward/@mode") ?? "nat") : "isolated",
        forwardDevice: xml.text("forward/@dev"),
        bridge: xml.text("bridge/@name"),
        mtu: xml.number("mtu/@size"),
        subnets: xml.all("ip").map((ip) => cidrOf(ip).toString()),
        dns: {
            enabled: xml.text("dns/@enable") !== "no",
            domain: xml.text("domain/@name"),
            localOnly: xml.text("domain/@localOnly") === "yes",
            forwarders: xml
                .all("dns/forwarder")
                .map((one) => ({ address: one.text("@addr"), domain: one.text("@domain") })),
        },
        routes: xml.all("route").map((route) => ({
            destination: `${cidrOf(route).address}/${cidrOf(route).prefix}`,
            gateway: canonical(route.text("@gateway") ?? ""),
        })),
        dnsmasqOptions: xml.all("dnsmasq:options/dnsmasq:option").map((option) => option.text("@value") ?? ""),
    };
}

export type Layout = ReturnType<typeof layoutOf>;

const familyOf = (address: string) => (isV6(address) ? "ipv6" : undefined);

export function networkXml(want: NetworkWant, uuid: string): Xml {
    const { mode, dns = {}, dnsmasqOptions } = want;
    const translatesV6 = mode === "nat" && want.subnets.some(isV6);
    const { xml } = element(
        "network",
        {},
        textElement("name", want.name),
        textElement("uuid", uuid),
        mode !== "isolated" &&
            element("forward", { mode, dev: want.forwardDevice }, translatesV6 && element("nat", { ipv6: "yes" })),
        want.bridge && element("bridge", { name: want.bridge }),
        want.mtu && element("mtu", { size: want.mtu }),
        dns.domain && element("domain", { name: dns.domain, localOnly: dns.localOnly ? "yes" : undefined }),
        (dns.enabled === false || !!dns.forwarders?.length) &&
            element(
                "dns",
                { enable: dns.enabled === false ? "no" : undefined },
                dns.forwarders?.map(({ address, domain }) => element("forwarder", { addr: address, domain })),
            ),
        want.subnets
            .map((text) => new Cidr(text))
            .map(({ host, prefix }) => element("ip", { family: familyOf(host), address: host, prefix })),
        want.routes.map(({ destination, gateway }) => {
            const { address, prefix } = new Cidr(destination);
            return element("route", { family: familyOf(address), address, prefix, gateway });
        }),
        dnsmasqOptions.length > 0 &&
            element(
                "dnsmasq:options",
                { "xmlns:dnsmasq": DNSMASQ },
                dnsmasqOptions.map((value) => element("dnsmasq:option", { value })),
            ),
    );
    return Xml.parse(xml);
}

/** The inputs that a document does not meet, with the values that it has. */
export function layoutDrift(want: NetworkWant, xml: Xml): Partial<Layout> {
    const wanted: Record<string, unknown> = layoutOf(networkXml(want, ""));
    const differs = ([key, value]: [string, unknown]) =>
        (key !== "bridge" || want.bridge !== undefined) && !isDeepStrictEqual(asJson(value), asJson(wanted[key]));
    return Object.fromEntries(Object.entries(layoutOf(xml)).filter(differs));
}

/** The definition with the declared layout. All else stays: what guests have reserved, and what no input covers. */
export function revisedXml(want: NetworkWant, defined: Xml): Xml {
    const wanted = networkXml(want, defined.text("uuid") ?? "");
    const drift = layoutDrift(want, defined);
    // A host's bridge and one that libvirt makes have nothing in common.
    if (drift.mode && (drift.mode === "bridge" || want.mode === "bridge")) return wanted;

    const revised = copyOf(defined);
    const replace = (name: string) => {
        revised.all(name).forEach(remove);
        wanted.all(name).forEach((part) => append(revised, part));
    };
    if (drift.mode || "forwardDevice" in drift || drift.subnets) replace("forward");
    if (drift.routes) replace("route");
    ["mtu", "domain", "dnsmasq:options", "ip"].forEach(replace);
    for (const ip of revised.all("ip")) keepEntries(ip, defined);

    revised.all("dns/forwarder").forEach(remove);
    revised.find("dns")?.node.removeAttribute("enable");
    if (want.dns?.enabled === false) revised.all("dns").forEach(remove);
    for (const part of [...wanted.all("dns"), ...wanted.all("bridge")]) {
        const present = revised.find(part.node.nodeName);
        if (present) overlay(present, part);
        else append(revised, part);
    }
    return revised;
}

function keepEntries(ip: Xml, defined: Xml): void {
    const subnet = cidrOf(ip);
    const old = defined.all("ip").find((other) => cidrOf(other).overlaps(subnet));
    if (!old) return;
    const resized = cidrOf(old).toString() !== subnet.toString();
    for (const part of [...old.all("tftp"), ...old.all("dhcp")]) append(ip, part);
    if (resized) ip.all("dhcp/range").forEach(remove);
    ip.all("dhcp/host")
        .filter((host) => !subnet.has(host.text("@ip") ?? subnet.address))
        .forEach(remove);
}
