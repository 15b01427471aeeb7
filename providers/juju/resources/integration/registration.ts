/**
 * Whether the offering model has a relation. Its connections name neither the consuming application nor the
 * relation, so this is decided by counting.
 */
import { Keyed } from "../../../util/shared-read";

/** For one SAAS: the connections that there were when each relation was last known to be among them. */
export class Registrations {
    private readonly proofs = new Map<number, number[]>();

    /**
     * @param connections The offer's connections from the consuming model.
     * @param relations The consuming model's relations to the offer, read later, so that none is missing.
     */
    record(connections: number[], relations: number[]): void {
        for (const id of this.proofs.keys()) if (!relations.includes(id)) this.proofs.delete(id);
        if (connections.length >= relations.length) for (const id of relations) this.proofs.set(id, connections);
    }

    /** A proof lasts while all its connections do, so that relations added since hold up nobody else. */
    covers(relation: number, connections: number[]): boolean {
        return this.proofs.get(relation)?.every((id) => connections.includes(id)) ?? false;
    }
}

/** By consuming model and offer UUID. */
export const registrations = new Keyed(() => new Registrations());
