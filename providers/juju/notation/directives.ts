/** The small notations of the Juju CLI: channels, bases, placements and storage. */
import { ConfirmedError } from "../../util/errors";
import type { Base } from "../client/wire";
import { parseMebibytes } from "./constraints";

const RISKS = ["stable", "candidate", "beta", "edge"];

export interface Channel {
    track?: string;
    risk: string;
    branch?: string;
}

/** `[track/]risk[/branch]`, or a track alone. */
export function parseChannel(text: string): Channel {
    const parts = text.split("/");
    const [track, risk = "stable", branch, extra] = RISKS.includes(parts[0] ?? "") ? [undefined, ...parts] : parts;
    if (RISKS.includes(risk) && extra === undefined && parts.every((part) => /^[\w.+-]+$/.test(part)))
        return { track, risk, branch };
    throw new ConfirmedError(`"${text.slice(0, 60)}" is not a channel. Write it like "latest/stable" or "14/edge"`);
}

export function formatChannel({ track, risk, branch }: Partial<Channel>): string {
    return [track, risk, branch].filter(Boolean).join("/");
}

/** Without a track, a channel means the charm's default one, which Juju may or may not spell out. */
export function isOnChannel(declared: string, live: string | undefined): boolean {
    if (!live) return false;
    const [want, has] = [parseChannel(declared), parseChannel(live)];
    const sameTrack = want.track === undefined || want.track === (has.track ?? "latest");
    return sameTrack && want.risk === has.risk && want.branch === has.branch;
}

export function parseBase(text: string): Base {
    const [, name, channel] = /^([a-z]+)@([\w.]+)(?:\/stable)?$/.exec(text) ?? [];
    if (name && channel) return { name, channel };
    throw new ConfirmedError(`"${text.slice(0, 60)}" is not a base. Write it like "ubuntu@24.04"`);
}

export const formatBase = ({ name, channel }: Base): string => `${name}@${channel.split("/")[0]}`;

export const isOnBase = (declared: string, live: Base): boolean => formatBase(parseBase(declared)) === formatBase(live);

export const isMachineId = (text: string): boolean => /^\d+(\/[a-z]+\/\d+)?$/.test(text);

/** A machine ("3"), a new container ("lxd", "lxd:3"), or what the cloud understands ("zone=a", a MAAS host). */
export function parsePlacement(text: string, modelUuid: string): { scope: string; directive: string } {
    if (isMachineId(text)) return { scope: "#", directive: text };
    const [, scope, directive = ""] = /^(lxd|kvm)(?::(\d+))?$/.exec(text) ?? [];
    return scope ? { scope, directive } : { scope: modelUuid, directive: text };
}

export const isForCloud = (placement: string): boolean => parsePlacement(placement, "").scope === "";

export interface StorageDirective {
    pool?: string;
    /** MiB. */
    size?: number;
    count?: number;
}

/** A pool, a size and a count, in any order: "ebs,100G,1". */
export function parseStorage(text: string): StorageDirective {
    const directive: StorageDirective = {};
    for (const part of text.split(",").map((one) => one.trim())) {
        const key = /^\d{1,9}$/.test(part) ? "count" : /^[a-z][\w-]*$/i.test(part) ? "pool" : "size";
        if (key in directive) throw new ConfirmedError(`"${text.slice(0, 60)}" gives the ${key} twice`);
        if (key === "pool") directive.pool = part;
        else directive[key] = key === "count" ? Number(part) : parseMebibytes(part);
    }
    return directive;
}

export function formatStorage({ pool, size, count }: StorageDirective): string {
    return [pool, size && `${size}M`, count].filter(Boolean).join(",");
}
