import { randomUUID } from "node:crypto";
import type { Attempt, Definition, Shape } from "../../core/definition";
import { stableHex, stableUuid } from "../../util/stable";
import { SECOND } from "../../util/time";
import { listSome } from "../../util/values";
import { act, failed, settled, type Verdict } from "../../core/verdict";
import { isBeingAdopted } from "../identity/adoption";
import type { Libvirt } from "../client/client";
import { guestsOn } from "../guests/running";
import { intents } from "../identity/intents";
import { naming } from "../identity/naming";
import { applyChanges, declaredEntries, networkChanges, type Change, type Entry } from "../networks/entries";
import { networkInputs, networkRules, type NetworkWant } from "../networks/inputs";
import { cidrOf, layoutDrift, networkXml, revisedXml } from "../networks/layout";
import { readNetwork, type NetworkReading } from "../networks/reading";
import { asNameTaken, Code, unless } from "../client/rpc/errors";
import * as networks from "../client/rpc/networks";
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
    notes: { uuid: string };
}

/** For guests whose own deletes the engine could not order before this one. */
const GUESTS_GRACE = 3 * SECOND;

const digest = ({ xml }: Entry) => stableHex(xml, 8);

export const network: Definition<Network> = {
    token: "libvirt:Network",
    noun: "network",
    system,
    intents,
    naming,
    exclusive: true,
    inputs: networkInputs,
    rules: networkRules,
    outputs: { name: "plain", uuid: "plain", bridge: "plain", gateways: "plain", restartRequired: "plain" },
    outputsInId: ["name"],
    key: ({ name }) => name,
    locate: (name) => ({ name }),
    uid: ({ handle }) => handle.uuid,

    async observe(libvirt, want, { operation }) {
        const reading = await readNetwork(libvirt, want.name);
        if (!reading) return undefined;
        const mayStop = reading.live && (operation === "delete" || (operation !== "get" && isOutdated(want, reading)));
        const read = async () => ({
            ...reading,
            autostart: (await libvirt.call(networks.autostart, reading.handle)) === 1,
            persistent: (await libvirt.call(networks.isPersistent, reading.handle)) === 1,
            guests: mayStop ? await guestsOn(libvirt, want.name) : [],
        });
        return unless(Code.noNetwork, read());
    },

    judge(want, seen, attempt) {
        const { memo, notes } = attempt;
        if (!seen) {
            const xml = serialize(networkXml(want, (notes.uuid ??= randomUUID())));
            return act("define it", (libvirt) => libvirt.call(networks.define, xml).catch(asNameTaken));
        }
        const changes = networkChanges(want, seen, (entry) => !!memo.entries?.includes(digest(entry)));
        const obstacle = isBeingAdopted(seen.handle, attempt) && obstacleToAdoption(want, seen, changes);
        if (obstacle) return failed(`${obstacle}. Adopt it as it is, then change it`);

        if (!seen.persistent || Object.keys(layoutDrift(want, seen.defined)).length > 0) {
            const xml = serialize(revisedXml(want, seen.defined));
            return act("change its definition", (libvirt) => libvirt.call(networks.define, xml));
        }
        const declared = declaredEntries(want).map(digest);
        if (changes.length > 0) {
            memo.entries = [...new Set([...(memo.entries ?? []), ...declared])];
            return act("change its DHCP and DNS entries", (libvirt) => applyChanges(libvirt, seen, changes));
        }
        memo.entries = declared;
        return judgeRunning(want, seen, attempt);
    },

    judgeRemoval(_want, { handle, live, guests }) {
        if (guests.length > 0) {
            const reason = `the running guests ${listSome(guests)} are still attached to it. Stop or move them first`;
            return failed(reason, { grace: GUESTS_GRACE });
        }
        return live
            ? act("stop it", (libvirt) => libvirt.call(networks.stop, handle))
            : act("remove it", (libvirt) => libvirt.call(networks.undefine, handle));
    },

    drift(want, seen) {
        const { dns, ...layout } = layoutDrift(want, seen.defined);
        return {
            ...layout,
            ...(dns && { dns: { ...want.dns, ...dns } }),
            ...(seen.autostart !== want.autostart && { autostart: seen.autostart }),
        };
    },

    describe(want, seen, { operation }) {
        const xml = seen.live ?? seen.defined;
        return {
            ...seen.handle,
            bridge: xml.text("bridge/@name") ?? "",
            gateways: xml.all("ip").map((ip) => cidrOf(ip).address),
            restartRequired: operation !== "get" && isOutdated(want, seen),
        };
    },

    sample(want) {
        const handle = { name: want.name, uuid: stableUuid(`network ${want.name}`) };
        const xml = networkXml({ ...want, bridge: want.bridge ?? "virbr1" }, handle.uuid);
        return { handle, defined: xml, live: xml, autostart: want.autostart, persistent: true, guests: [] };
    },
};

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

function judgeRunning(want: NetworkWant, seen: Network["seen"], attempt: Attempt<Network>): Verdict<Libvirt> {
    const { handle, guests } = seen;
    if (!seen.live) return act("start it", (libvirt) => libvirt.call(networks.start, handle));
    if (isOutdated(want, seen)) {
        if (guests.length === 0)
            return act("stop it, to start it anew", (libvirt) => libvirt.call(networks.stop, handle));
        attempt.warn(
            `the change to ${outdatedInputs(want, seen).join(", ")} needs a restart, which would cut off ` +
                `${listSome(guests)}. Stop them, then run \`pulumi up --refresh\``,
        );
    }
    if (seen.autostart === want.autostart) return settled();
    return act("set autostart", (libvirt) =>
        libvirt.call(networks.setAutostart, { network: handle, autostart: Number(want.autostart) }),
    );
}
