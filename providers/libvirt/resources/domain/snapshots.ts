/** An external snapshot moves a guest onto an overlay. Back on the declared disk it would lose all it has written since. */
import type { View } from "../../../core/attempt";
import type { Libvirt } from "../../client/client";
import { disksOf, isCdrom, sourceOf, type DomainReading } from "../../guests/reading";
import { chainOf } from "../../storage/chains";
import type { DomainWant } from "./inputs";
import type { Chains, Domain } from "./shape";
import type { Sources } from "./sources";

export function declaredPaths({ disks = [] }: DomainWant, sources: Sources): string[] {
    return disks.map((disk, at) => sources.disks[at]?.path ?? disk.file ?? disk.block ?? "");
}

export async function readChains(
    libvirt: Libvirt,
    want: DomainWant,
    { defined }: DomainReading,
    sources: Sources,
): Promise<Chains> {
    const declared = declaredPaths(want, sources);
    const strays = want.disks
        ? disksOf(defined).filter((disk) => !isCdrom(disk) && !declared.includes(sourceOf(disk)))
        : [];
    return new Map(
        await Promise.all(strays.map(async (disk) => [sourceOf(disk), await chainOf(libvirt, disk)] as const)),
    );
}

/** Whether the program itself had put the guest on this file, and now moves it off. */
export function wasDeclared(path: string, { memo, before }: View<Domain>): boolean {
    if (memo.disks) return memo.disks.includes(path);
    return !!before?.inputs.disks?.some(
        ({ volume, file, block }) => path === (file ?? block) || path.endsWith(`/${volume?.name}`),
    );
}

export function overlaysOf(
    want: DomainWant,
    sources: Sources,
    chains: Chains | undefined,
    view: View<Domain>,
): Map<string, string> {
    const declared = declaredPaths(want, sources);
    const pairs = [...(chains ?? [])].flatMap(([top, chain]) => {
        const disk = chain.find((path) => declared.includes(path) || wasDeclared(path, view));
        return disk && declared.includes(disk) ? [[disk, top] as const] : [];
    });
    return new Map(pairs);
}
