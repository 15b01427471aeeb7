import type { Attempt } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { ConfirmedError, PassingError } from "../../../util/errors";
import { KiB } from "../../../util/size";
import { stableAddress, stableUuid } from "../../../util/stable";
import { SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { Code, unless } from "../../client/rpc/errors";
import { addressesOf, describeAddresses, networksOf, readNetworks, readReported } from "../../guests/addresses";
import { macOf, nicsOf, readDomain, type DomainReading } from "../../guests/reading";
import { readSymptoms } from "../../guests/symptoms";
import { isBeingAdopted } from "../../identity/adoption";
import { intents } from "../../identity/intents";
import { naming } from "../../identity/naming";
import { volumeReferences } from "../../storage/reference";
import { system } from "../../system";
import { definitionDifferences, planFor } from "./definition";
import { foreseeDomain } from "./foresee";
import { domainInputs, domainRules, waitsForAnyAddress, type DomainWant } from "./inputs";
import { awaitingBoot, judgeDomain, judgeDomainRemoval, planOf, shouldAutostart, shouldRun } from "./judge";
import type { Domain } from "./shape";
import { readChains } from "./snapshots";
import { findSources, sampleSources } from "./sources";

/** How often the agent and the ARP table are asked, while leases are read all the time. */
const REPORTS_EVERY = 2 * SECOND;

/** The inputs that stand in the document just as they are written. */
const TEXT_INPUTS = {
    description: "description",
    architecture: "os/type/@arch",
    machine: "os/type/@machine",
    kernel: "os/kernel",
    initrd: "os/initrd",
    cmdline: "os/cmdline",
};

export const domain: Definition<Domain> = {
    token: "libvirt:Domain",
    noun: "domain",
    system,
    inputs: domainInputs,
    rules: domainRules,

    identity: {
        naming,
        exclusive: true,
        key: ({ name }) => name,
        locate: (name) => ({ name }),
        uid: ({ handle }) => handle.uuid,
    },
    recovery: { intents },

    async observe(libvirt, want, attempt) {
        if (!attempt.notes.sources) await lookUpSources(libvirt, want, attempt);
        const seen = await read(libvirt, want, attempt);
        const { sources } = attempt.notes;
        if (!seen || !sources) return seen;
        const saved = !seen.live && libvirt.call(domains.hasSavedState, { domain: seen.handle, flags: 0 });
        const isSaved = saved && (await unless(Code.noDomain, saved)) === 1;
        return { ...seen, isSaved, chains: await readChains(libvirt, want, seen, sources) };
    },
    observeFor: { get: read },
    judge: judgeDomain,
    drift(want, seen, view) {
        const adopted = view.memo.adopted ?? (isBeingAdopted(seen.handle, view) && !view.before);
        view = { ...view, memo: { ...view.memo, adopted } };
        const plan = planOf(want, seen, view);
        const differing = plan ? definitionDifferences(plan, seen.defined) : [];
        const [running, { autostart }] = [!!seen.live, seen];
        const texts = Object.entries(TEXT_INPUTS).filter(
            ([input, path]) =>
                input in want && differing.includes(path) && !view.memo.written?.rewritten?.includes(path),
        );
        return {
            ...Object.fromEntries(texts.map(([input, path]) => [input, seen.defined.text(path)])),
            ...(differing.includes("memory") && { memory: (seen.defined.number("memory") ?? 0) * KiB }),
            ...(differing.includes("vcpu") && { vcpus: seen.defined.number("vcpu") }),
            ...(shouldRun(want, view) === !running && { running }),
            ...(shouldAutostart(want, view) === !autostart && { autostart }),
        };
    },
    foresee: (_libvirt, want, seen, outlook) => foreseeDomain(want, seen, outlook),
    describe(want, seen, view) {
        const plan = planOf(want, seen, view);
        const restartRequired = !!plan && awaitingBoot(plan, seen, view).length > 0;
        return { name: want.name, uuid: seen.handle.uuid, ...describeAddresses(seen, seen.addresses), restartRequired };
    },
    removal: { observe: (libvirt, want, attempt) => read(libvirt, want, attempt, false), judge: judgeDomainRemoval },

    sdk: {
        outputs: {
            name: "in id",
            uuid: "plain",
            address: "plain",
            addresses: "plain",
            macAddresses: "plain",
            restartRequired: "plain",
        },
        references: {
            ...volumeReferences("disks.*.volume", { goesWith: goesWithDisks }),
            ...volumeReferences("cloudInit"),
            ...volumeReferences("ignition"),
            ...volumeReferences("combustion"),
            "interfaces.*.network": { to: ["libvirt:Network"] },
        },
        sample(want) {
            const handle = { name: want.name, uuid: stableUuid(`domain ${want.name}`), id: 1 };
            const context = {
                want,
                sources: sampleSources(want),
                uuid: handle.uuid,
                address: want.name,
                adopted: false,
            };
            const { edited: defined } = planFor(context);
            const live = want.running === false ? undefined : defined;
            const declared = (at: number) => want.interfaces?.[at]?.addresses ?? [];
            const addresses = nicsOf(live)
                .map(macOf)
                .map((mac, at) => [mac, declared(at).length > 0 ? declared(at) : [stableAddress(mac)]] as const);
            return {
                handle,
                state: live ? "running" : "stopped",
                reason: 1,
                defined,
                live,
                autostart: !!want.autostart,
                persistent: true,
                networks: new Map(),
                addresses: new Map(addresses),
            };
        },
    },
};

function goesWithDisks(
    { restart, running, firmware, tpm, disks = [] }: DomainWant,
    memo: Partial<Domain["memo"]>,
): boolean {
    // The inputs say too little of an adopted domain to make it again.
    if (memo.adopted) return false;
    // A replacement loses the NVRAM and the TPM, which a disk that stays may need.
    const losesState = (firmware === "efi" || tpm) && disks.length > 1;
    return (restart === "auto" || running === false) && !losesState;
}

async function read(libvirt: Libvirt, want: DomainWant, attempt: Attempt<Domain>, asksGuest = true) {
    const reading = await readDomain(libvirt, want.name);
    if (!reading) return undefined;
    const reserving = [...(attempt.memo.reservations ?? []), ...(want.interfaces ?? [])].flatMap(
        ({ network }) => network ?? [],
    );
    const networks = await readNetworks(libvirt, [
        ...reserving,
        ...networksOf(reading.defined),
        ...networksOf(reading.live),
    ]);
    const reported = asksGuest ? await reportedBy(libvirt, want, reading, attempt) : undefined;
    return { ...reading, networks, addresses: addressesOf(reading.live, networks, reported, want.addressSource) };
}

/** A missing volume is for the verdict to report: it must not keep a refresh from reading the domain. */
async function lookUpSources(libvirt: Libvirt, want: DomainWant, { notes }: Attempt<Domain>): Promise<void> {
    try {
        notes.sources = await findSources(libvirt, want);
    } catch (error) {
        if (!(error instanceof ConfirmedError) || error instanceof PassingError) throw error;
        notes.missing = error.message;
    }
}

async function reportedBy(
    libvirt: Libvirt,
    want: DomainWant,
    reading: DomainReading,
    { notes, elapsed, isWaiting }: Attempt<Domain>,
) {
    if (nicsOf(reading.live).length === 0) return undefined;
    const boot = reading.live?.text("@id");
    if (!notes.reported || notes.reported.boot !== boot || elapsed - notes.reported.at >= REPORTS_EVERY) {
        notes.reported = { at: elapsed, boot, addresses: await readReported(libvirt, reading, want.addressSource) };
        if (isWaiting && reading.live && waitsForAnyAddress(want))
            notes.symptoms = await readSymptoms(libvirt, reading.handle, reading.live, elapsed);
    }
    return notes.reported.addresses;
}
