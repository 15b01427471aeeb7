import type { Named, Rule } from "../../core/definition";
import { adopt, field } from "../../core/fields";
import type { Problem } from "../../util/parse";
import * as z from "../../util/zod";
import { connection } from "../connection";
import { objectName, xmlText } from "../xml";
import { cidr, Cidr, deviceName, dnsName, ipAddress, isV6, macAddress, toNumber } from "./ip";

const reservation = z.strictObject({ address: ipAddress, mac: macAddress.optional(), hostname: dnsName.optional() });

export const networkInputs = z.strictObject({
    name: field(objectName, { onChange: "replace" }).optional(),
    mode: z.enum(["nat", "route", "open", "isolated", "bridge"]).default("nat"),
    subnets: z.array(cidr).default([]),
    bridge: deviceName.optional(),
    forwardDevice: deviceName.optional(),
    mtu: z.int().min(68).max(65535).optional(),
    dhcp: z
        .strictObject({
            enabled: z.boolean().optional(),
            ranges: z.array(z.strictObject({ start: ipAddress, end: ipAddress })).optional(),
            reservations: z.array(reservation).optional(),
        })
        .optional(),
    dns: z
        .strictObject({
            enabled: z.boolean().optional(),
            domain: dnsName.optional(),
            localOnly: z.boolean().optional(),
            hosts: z.array(z.strictObject({ address: ipAddress, hostnames: z.array(dnsName).min(1) })).optional(),
            forwarders: z
                .array(z.strictObject({ address: ipAddress.optional(), domain: dnsName.optional() }))
                .optional(),
        })
        .optional(),
    routes: z.array(z.strictObject({ destination: cidr, gateway: ipAddress })).default([]),
    dnsmasqOptions: z.array(xmlText.regex(/^.+$/, "must be one line")).default([]),
    autostart: z.boolean().default(true),
    adopt,
    connection,
});

export type NetworkWant = Named<typeof networkInputs>;

/** The first complaint about an item of a list. */
export function firstProblem<Item>(
    property: string,
    items: Item[] | undefined,
    complain: (item: Item, earlier: Item[]) => string | false | undefined,
): Problem | undefined {
    for (const [at, item] of (items ?? []).entries()) {
        const reason = complain(item, items?.slice(0, at) ?? []);
        if (reason) return { property: `${property}[${at}]`, reason };
    }
    return undefined;
}

const subnetOf = ({ subnets }: NetworkWant, address: string) => subnets.find((one) => new Cidr(one).has(address));
const outside = (want: NetworkWant, address: string) =>
    !subnetOf(want, address) && `${address} is in none of the subnets`;

function modeProblem(want: NetworkWant): Problem | undefined {
    const { mode } = want;
    if (want.forwardDevice && mode !== "nat" && mode !== "route")
        return { property: "forwardDevice", reason: "needs the mode nat or route" };
    if (mode !== "bridge") {
        const lacksSubnet = mode !== "isolated" && want.subnets.length === 0;
        return lacksSubnet ? { property: "subnets", reason: `is required in ${mode} mode` } : undefined;
    }
    if (!want.bridge) return { property: "bridge", reason: "is required in bridge mode" };
    const property = (["subnets", "mtu", "dhcp", "dns", "routes", "dnsmasqOptions"] as const).find(
        (key) => [want[key] ?? []].flat().length > 0,
    );
    return property && { property, reason: "cannot be set in bridge mode, where the host's bridge decides" };
}

export const networkRules: Rule<NetworkWant>[] = [
    modeProblem,
    ({ subnets }) =>
        firstProblem("subnets", subnets, (text, earlier) => {
            const subnet = new Cidr(text);
            if (subnet.last - subnet.first < 3n) return "is too small for the host and a guest";
            return earlier.some((other) => subnet.overlaps(new Cidr(other))) && "overlaps an earlier one";
        }),
    (want) =>
        firstProblem("dhcp.ranges", want.dhcp?.ranges, ({ start, end }) => {
            if (subnetOf(want, start) !== subnetOf(want, end)) return "must lie within one subnet";
            return outside(want, start) || (toNumber(start) > toNumber(end) && "ends before it starts");
        }),
    (want) =>
        firstProblem("dhcp.reservations", want.dhcp?.reservations, ({ address, mac, hostname }, earlier) => {
            if (isV6(address) && (mac || !hostname)) return "an IPv6 address is reserved by hostname, without a mac";
            if (!mac && !hostname) return "needs a mac or a hostname";
            const repeats = earlier.some((other) => other.address === address || (mac && other.mac === mac));
            const isNamesake = (other: (typeof earlier)[number]) =>
                hostname && other.hostname === hostname && isV6(other.address) === isV6(address);
            if (earlier.some(isNamesake))
                return "repeats a hostname, which libvirt refuses. Use dns.hosts for a name with several addresses";
            return outside(want, address) || (repeats && "repeats an earlier address or mac");
        }),
    ({ dhcp }) =>
        dhcp?.enabled === false && (dhcp.ranges?.length || dhcp.reservations?.length)
            ? { property: "dhcp.enabled", reason: "cannot be false beside ranges or reservations" }
            : undefined,
    ({ dns }) =>
        dns?.enabled === false && (dns.hosts?.length || dns.forwarders?.length)
            ? { property: "dns.enabled", reason: "cannot be false beside hosts or forwarders" }
            : undefined,
    ({ dns }) => (dns?.localOnly && !dns.domain ? { property: "dns.localOnly", reason: "needs a domain" } : undefined),
    ({ dns }) =>
        firstProblem(
            "dns.hosts",
            dns?.hosts,
            ({ address }, earlier) =>
                earlier.some((other) => other.address === address) && "repeats an address. List its hostnames together",
        ),
    ({ dns }) =>
        firstProblem(
            "dns.forwarders",
            dns?.forwarders,
            (one) => !one.address && !one.domain && "needs an address or a domain",
        ),
    (want) => firstProblem("routes", want.routes, ({ gateway }) => outside(want, gateway)),
];
