/** What the resources of a stack have shown of themselves in this run. */
import { isDeepStrictEqual } from "node:util";
import { Keyed } from "../util/shared-read";
import type { Bag } from "../util/values";
import type { Dependant, Occasion } from "./placement";

/** A resource that the program has declared. */
export interface Member {
    token: string;
    logicalName: string;
    declared: Bag;
    /** The texts in its inputs that the user marked secret. */
    marked?: string[];
    /** What it remembers and what it gave, once it has been compared with state or made. */
    memo?: Bag;
    outputs?: Bag;
    /** It has had its turn to claim its object. The engine checks a resource even if it then skips it. */
    isReached?: boolean;
}

export interface Claim {
    logicalName: string;
    /** Its address, and its outputs as the engine holds them, by which its own delete is told from another's. */
    holder?: { address: string; outputs: Bag };
    /** It names the object, and was refused it. */
    isRefused?: boolean;
}

export class Roster {
    /** By address. */
    readonly members = new Map<string, Member>();
    /** The resources that stood on each address when the engine last saved its inputs, where that is known. */
    readonly formerDependants = new Map<string, Dependant[] | undefined>();
    /** By address. */
    readonly occasions = new Map<string, Occasion>();
    /** By address, the resources that are being replaced, with the old object's key unless a trigger asked for it. */
    readonly replaced = new Map<string, string | undefined>();
    /** The tokens and keys of the objects that this run has deleted. */
    readonly deleted = new Set<string>();
    /** Whether a create or an update has failed. With `--continue-on-error` the engine then skips what depends on it. */
    hasFailure = false;
    private readonly consents = new Set<string>();
    private readonly claims = new Keyed<Claim[]>(() => []);

    /** The program now sets `allowDataLoss` there. A delete gets only what state held. */
    noteConsent(token: string, logicalName: string): void {
        this.consents.add(`${token} ${logicalName}`);
    }

    hasConsent(token: string, logicalName: string): boolean {
        return this.consents.has(`${token} ${logicalName}`);
    }

    /** Whether a failure has kept a resource of this kind from claiming its object. */
    hasSkipped(token: string): boolean {
        if (!this.hasFailure) return false;
        const met = [...this.members.values()].filter((member) => member.token === token && member.isReached);
        return [...this.occasions.values()].some(({ census }) => (census?.[token] ?? 0) > met.length);
    }

    claim(names: string[], claim: Claim): void {
        for (const name of names) this.claims.for(name).push(claim);
    }

    /** The claims of other resources on an object that has any of these names. */
    rivalsOf(names: string[], outputs: Bag): Claim[] {
        // Equal outputs are not enough: a resource that was moved by an alias keeps those of its former name.
        const isOwn = ({ holder }: Claim) =>
            holder && this.replaced.has(holder.address) && isDeepStrictEqual(holder.outputs, outputs);
        return names.flatMap((name) => this.claims.get(name) ?? []).filter((claim) => !isOwn(claim));
    }
}
