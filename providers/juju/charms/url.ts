import type { ApplicationStatus } from "../client/wire";

type Installed = Pick<ApplicationStatus, "charm" | "charm-rev">;

export function charmOf({ charm: url, "charm-rev": revision }: Installed): { charm: string; revision: number } {
    const [, charm = url, inUrl] = /([^/:]+)-(\d+)$/.exec(url) ?? [];
    return { charm, revision: revision ?? Number(inUrl ?? 0) };
}

export const isLocal = ({ charm }: Installed): boolean => charm.startsWith("local:");
