import type { Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { interrupts } from "../../core/harm";
import { act, failed, remembering, settled, warning, type Verdict } from "../../core/verdict";
import { stableHex, stableUuid } from "../../util/stable";
import { SECOND } from "../../util/time";
import { listSome } from "../../util/values";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as networks from "../client/rpc/networks";
import { guestsOn } from "../guests/running";
import { isBeingAdopted, newUuid } from "../identity/adoption";
import { intents } from "../identity/intents";
import { naming } from "../identity/naming";
import {
    applyChanges,
    changesFor,
    declaredEntries,
    entriesIn,
    networkChanges,
    supersedes,
    type Change,
    type Entry,
} from "../networks/entries";
import { networkInputs, networkRules, type NetworkWant } from "../networks/inputs";
import { cidrOf, layoutDrift, networkXml, revisedXml } from "../networks/layout";
import { readNetwork, type NetworkReading } from "../networks/reading";
import { system } from "../system";
import { serialize } from "../xml/tree";

interface Network extends Shape {
    want: NetworkWant;
    /** `guests` is read only where the network may have to stop. */
    seen: NetworkReading & { autostart: boolean; persistent: boolean; guests: string[] };
    outputs: { name: string; uuid: string; bridge: string; gateways: string[]; restartRequired: boolean };
    client: Libvirt;
    /** Digests of the entries that this resource has declared, as opposed to those of guests and other tools. */
    memo: { entries: string[] };
    notes: { orphans: Entry[] };
}

/** For guests whose own deletes the engine could not order before this one. */
const GUESTS_GRACE = 3 * SECOND;

const digest = ({ xml }: Entry) => stableHex(xml, 8);

/** What guests and others had in each network that this run has removed. Its replacement gets that back. */
const orphans = () => new Map<string, Entry[]>();

export const network: Definition<Network> = {
    token: "libvirt:Network",
    noun: "network",
    system,
    inputs: networkInputs,
    rules: networkRules,
    identity: {
        naming,
        exclusive: true,
        key: ({ name }) => name,
        locate: (name) => ({ name }),
        uid: ({ handle }) => handle.uuid,
    },
    recovery: { intents },

    observe(libvirt, want, { notes }) {
        notes.orphans = libvirt.shared(orphans).get(want.name);
        return observe(libvirt, want, (reading) => isOutdated(want, reading));
    },
    observeFor: {
        // With nothing declared to hold it to, it is shown as it runs.
        async get(libvirt, want) {
            const seen = await observe(libvirt, want, () => false);
            return seen && { ...seen, defined: seen.live ?? seen.defined, live: undefined };
        },
    },
    judge(want, seen, view) {
        const { memo } = view;
        if (!seen) {
            const xml = serialize(networkXml(want, newUuid(view)));
            return act("define it", (libvirt) => libvirt.call(networks.define, xml));
        }
        const isFree = (entry: Entry) =>
            ![...entriesIn(seen.defined), ...declaredEntries(want)].some(
                (other) =>
                    other.xml !== entry.xml &&
                    other.kind === entry.kind &&
                    (other.address === entry.address || supersedes(other, entry)),
            );
        const changes = [
            ...networkChanges(want, seen, (entry) => !!memo.entries?.includes(digest(entry))),
            ...changesFor(seen, view.notes.orphans?.filter(isFree) ?? [], () => false),
        ];
        const obstacle = isBeingAdopted(seen.handle, view) && obstacleToAdoption(want, seen, changes);
        if (obstacle) return failed(`${obstacle}. Adopt it as it is, then change it`);

        if (!seen.persistent || Object.keys(layoutDrift(want, seen.defined)).length > 0) {
            const xml = serialize(revisedXml(want, seen.defined));
            return act("change its definition", (libvirt) => libvirt.call(networks.define, xml));
        }
        const declared = declaredEntries(want).map(digest);
        if (changes.length > 0) {
            const entries = [...new Set([...(memo.entries ?? []), ...declared])];
            return remembering(
                { entries },
                act("change its DHCP and DNS entries", (libvirt) => applyChanges(libvirt, seen, changes)),
            );
        }
        return remembering({ entries: declared }, judgeRunning(want, seen));
    },
    drift(want, seen) {
        const { dns, ...layout } = layoutDrift(want, seen.defined);
        return {
            ...layout,
            ...(dns && { dns: { ...want.dns, ...dns } }),
            ...(seen.autostart !== want.autostart && { autostart: seen.autostart }),
        };
    },
    foresee(_libvirt, want, seen, { verdict }) {
        if (!seen?.live || verdict?.kind !== "act") return {};
        if (!isOutdated(want, seen)) return { effects: ["apply the change live"] };
        return seen.guests.length > 0
            ? { warnings: [awaitingRestart(want, seen)] }
            : { effects: ["restart the network, which no running guest is on"] };
    },
    describe(want, seen) {
        const xml = seen.live ?? seen.defined;
        return {
            ...seen.handle,
            bridge: xml.text("bridge/@name") ?? "",
            gateways: xml.all("ip").map((ip) => cidrOf(ip).address),
            restartRequired: isOutdated(want, seen),
        };
    },
    removal: {
        observe: (libvirt, want) => observe(libvirt, want, () => true),
        judge(want, { handle, defined, live, guests }, { memo }) {
            if (guests.length > 0) {
                const reason = `the running guests ${listSome(guests)} are still attached to it. Stop or move them first`;
                return failed(reason, { grace: GUESTS_GRACE });
            }
            if (live) return act("stop it", (libvirt) => libvirt.call(networks.stop, handle));
            return act(
                "remove it",
                (libvirt) => {
                    const isOthers = (entry: Entry) => entry.kind !== "range" && !memo.entries?.includes(digest(entry));
                    libvirt.shared(orphans).set(want.name, entriesIn(defined).filter(isOthers));
                    return libvirt.call(networks.undefine, handle);
                },
                { harm: interrupts("take away its guests' reservations") },
            );
        },
    },

    sdk: {
        outputs: { name: "in id", uuid: "plain", bridge: "plain", gateways: "plain", restartRequired: "plain" },
        sample(want) {
            const handle = { name: want.name, uuid: stableUuid(`network ${want.name}`) };
            const xml = networkXml({ ...want, bridge: want.bridge ?? "virbr1" }, handle.uuid);
            return { handle, defined: xml, live: xml, autostart: want.autostart, persistent: true, guests: [] };
        },
    },
};

async function observe(libvirt: Libvirt, { name }: NetworkWant, mayStop: (reading: NetworkReading) => boolean) {
    const reading = await readNetwork(libvirt, name);
    if (!reading) return undefined;
    const read = async () => ({
        ...reading,
        autostart: (await libvirt.call(networks.autostart, reading.handle)) === 1,
        persistent: (await libvirt.call(networks.isPersistent, reading.handle)) === 1,
        guests: reading.live && mayStop(reading) ? await guestsOn(libvirt, name) : [],
    });
    return unless(Code.noNetwork, read());
}

const outdatedInputs = (want: NetworkWant, { live }: NetworkReading) =>
    live ? Object.keys(layoutDrift(want, live)) : [];
const isOutdated = (want: NetworkWant, reading: NetworkReading) => outdatedInputs(want, reading).length > 0;

/** An input that was left out must not quietly reshape a network that guests already use. */
function obstacleToAdoption(want: NetworkWant, seen: NetworkReading, changes: Change[]): string | undefined {
    const [drift] = Object.entries(layoutDrift(want, seen.defined));
    if (drift) return `its ${drift[0]} is ${JSON.stringify(drift[1]) ?? "not set"}, which is not what is declared`;
    const range = changes.find(({ entry }) => entry.kind === "range");
    return (
        range &&
        `it ${range.command === "add" ? "lacks" : "has"} the DHCP ${range.entry.xml}, unlike what dhcp declares`
    );
}

const awaitingRestart = (want: NetworkWant, seen: Network["seen"]) =>
    `the change to ${outdatedInputs(want, seen).join(", ")} needs a restart, which would cut off ` +
    `${listSome(seen.guests)}. Stop them, then run \`pulumi up --refresh\``;

function judgeRunning(want: NetworkWant, seen: Network["seen"]): Verdict<Network> {
    const { handle, guests } = seen;
    if (!seen.live) return act("start it", (libvirt) => libvirt.call(networks.start, handle));
    if (isOutdated(want, seen) && guests.length === 0)
        return act("stop it for a restart", (libvirt) => libvirt.call(networks.stop, handle));
    const waiting = isOutdated(want, seen) && awaitingRestart(want, seen);
    const setAutostart = (libvirt: Libvirt) =>
        libvirt.call(networks.setAutostart, { network: handle, autostart: Number(want.autostart) });
    return warning(waiting, seen.autostart === want.autostart ? settled() : act("set autostart", setAutostart));
}
