import { isIP, isIPv6 } from "node:net";
import * as z from "../../util/zod";

const API_PORT = 50000;

export interface Address {
    host: string;
    port: number;
}

/** From "host", "host:port", "2001:db8::1" or "[2001:db8::1]:port". */
export function splitAddress(text: string): Address {
    if (isIPv6(text)) return { host: text, port: API_PORT };
    const [, bracketed, plain, port = API_PORT] = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(text) ?? [];
    return { host: bracketed ?? plain ?? "", port: Number(port) };
}

export const joinAddress = ({ host, port }: Address): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

function isAddress(text: string): boolean {
    const { host, port } = splitAddress(text);
    const isName = /^[\w.-]{1,253}$/.test(host) && /[a-z]/i.test(host);
    return (isIP(host) !== 0 || isName) && port > 0 && port < 65536;
}

export const address = z
    .string()
    .trim()
    .refine(isAddress, 'must be "host" or "host:port", with no scheme or prefix length');
