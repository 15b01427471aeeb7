/** Refuses in a preview what no earlier step of `up` can make possible. */
import { RefusalError } from "../../../core/assessment";
import type { Forecast, Outlook } from "../../../core/forecast";
import { ConfirmedError } from "../../../util/errors";
import { formatSize } from "../../../util/size";
import { UNKNOWN, unlessUnknown } from "../../../util/unknown";
import type { Libvirt } from "../../client/client";
import type { ImageHeader } from "../../images/header";
import { locateSource } from "../../images/source";
import { viewOf } from "../../storage/pool-view";
import type { VolumeReading } from "../../storage/volumes";
import type { Volume } from "./inputs";
import { whyNotGrown, whyNotMade } from "./limits";

type Want = Volume["want"];

export const GROW = "grow it";

export async function foreseeVolume(
    libvirt: Libvirt,
    want: Want,
    seen: VolumeReading | undefined,
    outlook: Outlook<Volume>,
): Promise<Forecast> {
    const { verdict } = outlook;
    const grows = seen && verdict?.kind === "act" && verdict.step === GROW;
    if (seen) return { effects: grows ? [`grow it in place, to ${formatSize(want.size ?? 0)}`] : [] };
    const given = (input: keyof Want) => Object.getOwnPropertyDescriptor(want, input)?.value as string | undefined;
    const making = { source: given("source"), backingVolume: given("backingVolume"), copyOf: given("copyOf") };
    const format = outlook.unknown.includes("format") ? undefined : want.format;
    const refusals = (await poolTypes(libvirt, want, outlook)).map((type) => whyNotMade({ ...making, format }, type));
    const refusal = refusals.every(Boolean) ? refusals[0] : undefined;
    const reason = refusal ?? (await unlessUnknown(() => whyNotItsSize(want), undefined));
    if (reason) throw new RefusalError(reason);
    return {};
}

/** The types that its pool may have. One that the program is about to make has no name yet. */
async function poolTypes(libvirt: Libvirt, want: Want, outlook: Outlook<Volume>): Promise<string[]> {
    const name = outlook.unknown.includes("pool") ? undefined : want.pool;
    const declared = outlook
        .stack()
        .filter(({ token, declared }) => token === "libvirt:Pool" && (!name || declared.name === name))
        .map(({ declared: { type } }) => (typeof type === "string" && type !== UNKNOWN ? type : "dir"));
    if (!name || declared.length > 0) return declared;
    const pool = await viewOf(libvirt, name).read();
    return pool ? [pool.type] : [];
}

/** Only a local source is looked at: a preview downloads nothing. */
async function whyNotItsSize({ source, size }: Want): Promise<string | undefined> {
    if (!source || !size || typeof locateSource(source) !== "string") return undefined;
    const { format, capacity = Infinity } = (await headerOf(source)) ?? {};
    const why = size > capacity ? whyNotGrown(format) : undefined;
    return why && `size is more than the source's ${formatSize(capacity)}, and ${why}`;
}

async function headerOf(source: string): Promise<ImageHeader | undefined> {
    const { openImage } = require("../../images/image") as typeof import("../../images/image");
    const { Sources } = require("../../images/sources") as typeof import("../../images/sources");
    const quietly = { signal: new AbortController().signal, progress: () => undefined, warn: () => undefined };
    try {
        const image = await openImage(new Sources(new Map()), { source, ...quietly });
        image.close();
        return image;
    } catch (error) {
        // An earlier step may write the file.
        if (error instanceof ConfirmedError) return undefined;
        throw error;
    }
}
