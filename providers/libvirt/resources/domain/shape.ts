import type { Shape } from "../../../core/attempt";
import type { Libvirt } from "../../client/client";
import type { Addresses, Networks, Reported } from "../../guests/addresses";
import type { DomainReading } from "../../guests/reading";
import type { Symptoms } from "../../guests/symptoms";
import type { Reservation } from "../../networks/entries";
import type { Xml } from "../../xml";
import type { DomainWant } from "./inputs";
import type { Sources } from "./sources";

/** For each attached file that is not declared, the files below it. */
export type Chains = Map<string, string[]>;

/** All that a domain's document follows from. */
export interface Context {
    want: DomainWant;
    sources: Sources;
    uuid: string;
    /** The resource's address in its stack. */
    address: string;
    /** The domain as it is, if there is one. */
    defined?: Xml;
    live?: Xml;
    /** The file that a snapshot has put on top of each declared disk, by that disk's path. */
    overlays?: Map<string, string>;
    /** Someone else made it, so it keeps whatever the inputs leave out. */
    adopted: boolean;
}

export interface Written {
    stamp: string;
    /** A digest of what it was made from. */
    revision: string;
    /** Where libvirt gave back something other than it was given. */
    rewritten?: string[];
}

export interface Plan {
    context: Context;
    /** What the inputs say. */
    declared: Xml;
    /** The same with the edits, and for an adopted domain with all that it keeps. */
    edited: Xml;
}

/** One run of a guest. */
export interface Boot {
    id: string;
    /** A digest of the definition that it booted from, less what changes live. */
    digest: string;
}

export type Held = Reservation & { network: string };

export interface Domain extends Shape {
    want: DomainWant;
    seen: DomainReading & { networks: Networks; addresses: Addresses; chains?: Chains; isSaved?: boolean };
    outputs: {
        name: string;
        uuid: string;
        address: string;
        addresses: string[];
        macAddresses: string[];
        restartRequired: boolean;
    };
    client: Libvirt;
    memo: {
        adopted: boolean;
        written: Written;
        boot: Boot;
        /** The `instanceId` with which a run of the guest began. */
        instance: { run: string; id: string };
        reservations: Held[];
        /** The paths of the declared disks, when the definition was last as declared. */
        disks: string[];
        /** It was stopped for a restart, and has not been seen to run since. */
        restarting: true;
    };
    notes: {
        sources: Sources;

        /** Why there are no `sources`. */
        missing: string;
        reported: { at: number; boot: string | undefined; addresses: Reported };
        symptoms: Symptoms;

        restarting: boolean;
        started: boolean;
        /** That start went on from a saved state, which has the hardware of its own boot. */
        isRestored: boolean;
        /** It has been started, and is being restarted once more. */
        isSecondBoot: boolean;
        /** The live changes that libvirt cannot make. */
        refused: string[];
    };
}
