/** Whether a domain's definition is as declared, and the write that makes it so. */
import type { View } from "../../../core/attempt";
import { act, type Act, type ActOptions } from "../../../core/verdict";
import { stableHex } from "../../../util/stable";
import { listSome } from "../../../util/values";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import type { DomainReading } from "../../guests/reading";
import { element, Xml } from "../../xml";
import { append, differences, remove, serialize } from "../../xml/tree";
import { declaredXml } from "./document";
import { applyEdits } from "./edits";
import { inherit, mergeInto } from "./inherit";
import type { Context, Domain, Plan, Written } from "./shape";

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
    const { running, autostart, restart, shutdownTimeout, waitForAddress, addressSource, ...defining } = want;
    const { instanceId, adopt, connection, ...rest } = defining;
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

/** One for the operation, so that a write whose reply was lost is still known as ours. */
const newStamp = ({ nonce }: View<Domain>) => stableHex(`stamp ${nonce}`, 12);

export function define(step: string, plan: Plan, view: View<Domain>, options?: ActOptions): Act<Domain> {
    const write = async (libvirt: Libvirt) => {
        const xml = serialize(documentOf(plan, newStamp(view)));
        await libvirt.call(domains.define, { xml, flags: domains.VALIDATE });
    };
    return act(step, write, options);
}

/** What to remember of the definition that this operation wrote, the first time that it is read back. */
export function newlyWritten(plan: Plan, { defined }: DomainReading, view: View<Domain>): Written | undefined {
    const stamp = stampOf(defined);
    if (stamp !== newStamp(view) || stamp === view.memo.written?.stamp) return undefined;
    const found = definitionDifferences(plan, defined);
    return { stamp, revision: revisionOf(plan.context), rewritten: found.length > 0 ? found : undefined };
}

/** Nothing if the definition is as declared. */
export function judgeDefinition(plan: Plan, seen: DomainReading, view: View<Domain>): Act<Domain> | undefined {
    const [stamp, revision] = [stampOf(seen.defined), revisionOf(plan.context)];
    const found = definitionDifferences(plan, seen.defined);
    const { written } = view.memo;
    const drifted = found.filter((path) => !written?.rewritten?.includes(path));
    if (seen.persistent && written?.stamp === stamp && written?.revision === revision && drifted.length === 0)
        return undefined;
    const dropped = plan.context.adopted ? differences(seen.defined, plan.edited) : [];
    const changed = [...new Set([...drifted, ...dropped])];
    const marksOnly = plan.context.adopted && seen.persistent && found.length + dropped.length === 0;
    const step = `redefine it${changed.length > 0 ? ` (${listSome(changed)})` : ""}`;
    // Our document has the devices in another order.
    return define(step, marksOnly ? { ...plan, edited: seen.defined } : plan, view, { marksOnly });
}
