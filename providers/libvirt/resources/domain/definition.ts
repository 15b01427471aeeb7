/** Whether a domain's definition is as declared, and the write that makes it so. */
import { randomBytes } from "node:crypto";
import type { Attempt } from "../../../core/definition";
import { act, type Verdict } from "../../../core/verdict";
import { stableHex } from "../../../util/stable";
import { listSome } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { asNameTaken } from "../../client/rpc/errors";
import { macOf, sourceOf, targetOf, type DomainReading } from "../../guests/reading";
import { element, Xml } from "../../xml";
import { append, differences, nameOf, remove, serialize } from "../../xml/tree";
import { declaredXml } from "./document";
import { applyEdits } from "./edits";
import { devicesOf, inherit, isSameDevice, mergeInto } from "./inherit";
import type { Context, Domain, Plan } from "./shape";

/** Each definition that we write carries a new stamp, which tells it from all earlier ones. Its form is permanent. */
const STAMP = "confirmed:definition";

/** Kinds of which one more than declared is a difference too. */
const COUNTED = ["disk", "interface", "filesystem", "hostdev", "graphics"];

export const stampOf = (domain: Xml | undefined): string | undefined => domain?.text(`metadata/${STAMP}/@stamp`);

export function planFor(context: Context): Plan {
    const { want, defined, adopted } = context;
    const declared = declaredXml(context);
    const edited = adopted && defined ? mergeInto(defined, declared, want) : Xml.parse(serialize(declared));
    applyEdits(edited, want.xml ?? [], adopted);
    return { context, declared, edited };
}

/** It catches an input that was dropped, which no comparison with the document can. */
function revisionOf({ want, sources }: Context): string {
    const { running, autostart, restart, shutdownTimeout, waitForAddress, addressSource, adopt, connection, ...rest } =
        want;
    const paths = [...sources.disks, sources.cloudInit, sources.ignition, sources.combustion].map((one) => one?.path);
    return stableHex(
        JSON.stringify([{ ...rest, graphics: { ...want.graphics, password: !!want.graphics?.password } }, paths]),
        16,
    );
}

export function definitionDifferences({ edited }: Plan, defined: Xml): string[] {
    const surplus = COUNTED.map((kind) => `devices/${kind}`).filter(
        (path) => defined.all(path).length > edited.all(path).length,
    );
    return [...differences(edited, defined), ...surplus];
}

export function documentOf({ edited, context }: Plan, stamp: string): Xml {
    const document = Xml.parse(serialize(edited));
    inherit(document, context);
    document.all(`metadata/${STAMP}`).forEach(remove);
    const metadata = document.find("metadata") ?? append(document, element("metadata"));
    append(metadata, element(STAMP, { "xmlns:confirmed": "urn:pulumi-confirmed:definition", stamp }));
    return document;
}

export function define(step: string, plan: Plan, { notes }: Attempt<Domain>): Verdict<Libvirt> {
    return act(step, async (libvirt) => {
        // One stamp for the operation, so that a write whose reply was lost is still known as ours.
        notes.stamp ??= randomBytes(6).toString("hex");
        const xml = serialize(documentOf(plan, notes.stamp));
        await libvirt.call(domains.define, { xml, flags: domains.VALIDATE }).catch(asNameTaken);
    });
}

/** Nothing if the definition is as declared. */
export function judgeDefinition(
    plan: Plan,
    seen: DomainReading,
    attempt: Attempt<Domain>,
): Verdict<Libvirt> | undefined {
    const { memo, notes } = attempt;
    const [stamp, revision] = [stampOf(seen.defined), revisionOf(plan.context)];
    const found = definitionDifferences(plan, seen.defined);
    if (stamp !== undefined && stamp === notes.stamp && stamp !== memo.written?.stamp) {
        memo.written = { stamp, revision, rewritten: found.length > 0 ? found : undefined };
        if (found.length > 0) attempt.warn(`libvirt rewrote or dropped ${listSome(found)}. See \`virsh dumpxml\``);
    }
    const { written } = memo;
    const drifted = found.filter((path) => !written?.rewritten?.includes(path));
    if (seen.persistent && written?.stamp === stamp && written?.revision === revision && drifted.length === 0)
        return undefined;
    return define(
        drifted.length > 0 ? `define it anew (${listSome([...new Set(drifted)])})` : "define it anew",
        plan,
        attempt,
    );
}

/** A device that adopting would take away or point elsewhere, in words. */
export function deviceLostBy({ edited }: Plan, defined: Xml): string | undefined {
    const stays = (device: Xml) =>
        devicesOf(edited).some((one) => isSameDevice(one, device) && [sourceOf(one), ""].includes(sourceOf(device)));
    const lost = devicesOf(defined).find((device) => ["disk", "interface"].includes(nameOf(device)) && !stays(device));
    return lost && `the ${nameOf(lost)} ${macOf(lost) || targetOf(lost)} on "${sourceOf(lost)}"`;
}
