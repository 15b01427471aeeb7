/** IP and MAC addresses, in the one spelling that libvirt gives back. */
import type * as IpAddr from "ipaddr.js";
import { isIP } from "node:net";
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { lazy } from "../../util/values";
import * as z from "../../util/zod";

const library = lazy(() => require("ipaddr.js") as typeof IpAddr);

export const isV6 = (address: string): boolean => address.includes(":");

export function canonical(address: string): string {
    if (!isIP(address) || address.includes("%")) throw new ConfirmedError(`"${address}" is not an IP address`);
    return library().parse(address).toString();
}

export function toNumber(address: string): bigint {
    return BigInt(`0x${Buffer.from(library().parse(address).toByteArray()).toString("hex")}`);
}

/** Whether other machines could reach a guest at this address. */
export function isUsable(address: string): boolean {
    const unusable = ["linkLocal", "loopback", "unspecified", "multicast", "broadcast"];
    return isIP(address) !== 0 && !unusable.includes(library().parse(address).range());
}

export const prefixOfMask = (mask: string): number => library().IPv4.parse(mask).prefixLengthFromSubnetMask() ?? 0;

/** An address with a prefix length. */
export class Cidr {
    readonly address: string;
    readonly prefix: number;
    readonly first: bigint;
    readonly last: bigint;

    constructor(text: string) {
        const [, address = "", prefix] = /^(.+)\/(\d{1,3})$/.exec(text) ?? [];
        const hostBits = (isV6(address) ? 128 : 32) - Number(prefix);
        if (!isIP(address) || hostBits < 0) throw new ConfirmedError(`"${text}" is not like "192.168.150.0/24"`);
        this.address = canonical(address);
        this.prefix = Number(prefix);
        const size = 1n << BigInt(hostBits);
        this.first = (toNumber(address) / size) * size;
        this.last = this.first + size - 1n;
    }

    /** The host's own address in a subnet: the one written, unless that is the subnet's. */
    get host(): string {
        return toNumber(this.address) === this.first ? this.at(this.first + 1n) : this.address;
    }

    at(number: bigint): string {
        const bytes = Buffer.from(number.toString(16).padStart(isV6(this.address) ? 32 : 8, "0"), "hex");
        return library()
            .fromByteArray([...bytes])
            .toString();
    }

    has(address: string): boolean {
        return (
            isV6(address) === isV6(this.address) && this.first <= toNumber(address) && toNumber(address) <= this.last
        );
    }

    overlaps(other: Cidr): boolean {
        return this.has(other.address) || other.has(this.address);
    }

    /** As `Network` takes it, with the subnet's own address where the host has the first one. */
    toString(): string {
        return `${toNumber(this.host) === this.first + 1n ? this.at(this.first) : this.host}/${this.prefix}`;
    }
}

export const ipAddress = parsedWith(z.string(), canonical);

export const cidr = parsedWith(z.string(), (text) => `${new Cidr(text).address}/${new Cidr(text).prefix}`);

export const macAddress = z
    .string()
    .toLowerCase()
    .regex(/^[0-9a-f][02468ace](:[0-9a-f]{2}){5}$/, 'must be a unicast MAC address, like "52:54:00:12:34:56"');

/** These go into dnsmasq's files, where other characters have a meaning. */
export const dnsName = z.string().regex(/^\w[\w.-]{0,252}$/, 'must hold only letters, digits, ".", "-" and "_"');

export const deviceName = z.string().regex(/^[\w.@-]{1,15}$/, "must be the name of a network device, like br0");
