import type { Attempt, Definition } from "../../../core/definition";
import { ConfirmedError, PassingError } from "../../../util/errors";
import { KiB } from "../../../util/size";
import { stableAddress, stableUuid } from "../../../util/stable";
import { SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import { addressesOf, describeAddresses, networksOf, readNetworks, readReported } from "../../guests/addresses";
import { macOf, nicsOf, readDomain, type DomainReading } from "../../guests/reading";
import { intents } from "../../identity/intents";
import { naming } from "../../identity/naming";
import { volumeReferences } from "../../storage/reference";
import { system } from "../../system";
import { definitionDifferences, planFor } from "./definition";
import { domainInputs, domainRules, type DomainWant } from "./inputs";
import { awaitingBoot, judgeDomain, judgeDomainRemoval, planOf, shouldAutostart, shouldRun } from "./judge";
import type { Domain } from "./shape";
import { findSources, sampleSources } from "./sources";

/** How often the agent and the ARP table are asked, while leases are read all the time. */
const REPORTS_EVERY = 2 * SECOND;

export const domain: Definition<Domain> = {
    token: "libvirt:Domain",
    noun: "domain",
    system,
    intents,
    naming,
    exclusive: true,
    inputs: domainInputs,
    rules: domainRules,
    references: {
        ...volumeReferences("disks.*.volume"),
        ...volumeReferences("cloudInit"),
        ...volumeReferences("ignition"),
        ...volumeReferences("combustion"),
        "interfaces.*.network": { to: ["libvirt:Network"] },
    },
    goesWith({ restart, running, firmware, tpm, disks = [] }) {
        // A replacement loses the NVRAM and the TPM, which a disk that stays may need.
        const losesState = (firmware === "efi" || tpm) && disks.length > 1;
        return (restart === "auto" || running === false) && !losesState ? ["disks"] : [];
    },
    outputs: {
        name: "plain",
        uuid: "plain",
        address: "plain",
        addresses: "plain",
        macAddresses: "plain",
        restartRequired: "plain",
    },
    outputsInId: ["name"],
    key: ({ name }) => name,
    locate: (name) => ({ name }),
    uid: ({ handle }) => handle.uuid,

    async observe(libvirt, want, attempt) {
        const { operation, memo, notes } = attempt;
        if (operation !== "delete" && operation !== "get" && !notes.sources)
            await lookUpSources(libvirt, want, attempt);
        const reading = await readDomain(libvirt, want.name);
        if (!reading) return undefined;
        const reserving = [...(memo.reservations ?? []), ...(want.interfaces ?? [])].flatMap(
            ({ network }) => network ?? [],
        );
        const networks = await readNetworks(libvirt, [
            ...reserving,
            ...networksOf(reading.defined),
            ...networksOf(reading.live),
        ]);
        const reported = operation === "delete" ? undefined : await reportedBy(libvirt, want, reading, attempt);
        return { ...reading, networks, addresses: addressesOf(reading.live, networks, reported, want.addressSource) };
    },

    judge: judgeDomain,
    judgeRemoval: judgeDomainRemoval,

    drift(want, seen, attempt) {
        const plan = planOf(want, seen, attempt);
        const differing = plan ? definitionDifferences(plan, seen.defined) : [];
        const [running, { autostart }] = [!!seen.live, seen];
        return {
            ...(differing.includes("memory") && { memory: (seen.defined.number("memory") ?? 0) * KiB }),
            ...(differing.includes("vcpu") && { vcpus: seen.defined.number("vcpu") }),
            ...(shouldRun(want, attempt) === !running && { running }),
            ...(shouldAutostart(want, attempt) === !autostart && { autostart }),
        };
    },

    describe(want, seen, attempt) {
        const { notes } = attempt;
        const restartRequired = !!notes.plan && awaitingBoot(notes.plan, seen, attempt).length > 0;
        return { name: want.name, uuid: seen.handle.uuid, ...describeAddresses(seen, seen.addresses), restartRequired };
    },

    sample(want) {
        const handle = { name: want.name, uuid: stableUuid(`domain ${want.name}`), id: 1 };
        const context = { want, sources: sampleSources(want), uuid: handle.uuid, address: want.name, adopted: false };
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
};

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
    { notes, elapsed }: Attempt<Domain>,
) {
    if (nicsOf(reading.live).length === 0) return undefined;
    const boot = reading.live?.text("@id");
    if (!notes.reported || notes.reported.boot !== boot || elapsed - notes.reported.at >= REPORTS_EVERY)
        notes.reported = { at: elapsed, boot, addresses: await readReported(libvirt, reading, want.addressSource) };
    return notes.reported.addresses;
}
