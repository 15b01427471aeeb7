import type { Definition } from "../../providers/core/definition";
import type { Wire } from "./faults/wire";

/**
 * One kind of resource, as the lifecycle suite and the fault harness need to know it. Each system lists its own in
 * `tests/support/<system>/subjects.ts`, exported as `subjects`.
 */
export interface Subject {
    definition: Definition;
    /** The parts of a specimen that do not apply to it. The cases that need them are not registered. */
    lacks?: (keyof Specimen)[];
    /** Sets the stage for one resource with this logical name, which no other test uses. */
    prepare(name: string): Promise<Specimen>;
}

/** Overrides are laid over `args`, key by key. Leave out what does not apply to the resource. */
export interface Specimen {
    /** Inputs as a provider gets them, with the connection. Leave the name to be drawn, where it can be. */
    args: Record<string, unknown>;
    /** An identity for each object that the resource may have made, under any name. Asks the server, not our client. */
    instances(): Promise<string[]>;
    /** Throws unless the server has what the arguments declare, finished. Asks the server, not our client. */
    verify(args, outputs): Promise<void>;
    /** Overrides that change it in place. */
    update?: Record<string, unknown>;
    /** Overrides that replace it. */
    replace?: Record<string, unknown>;
    /** Changes something declared behind our back, in a way that `up` repairs in place. */
    drift?(outputs): Promise<unknown>;
    /** Removes it behind our back. */
    vanish?(outputs): Promise<unknown>;
    /** Makes such an object as someone else would. `args` are overrides that name it, and `snapshot` shows any change. */
    foreign?(): Promise<{ args: Record<string, unknown>; snapshot(): Promise<unknown> }>;
    /** Overrides that name the object which was made, where its name cannot be declared. */
    adoption?(): Promise<Record<string, unknown>>;
    /** Overrides that lead to a loopback address where nothing listens. */
    unreachable?(): Promise<Record<string, unknown>>;
    /** Overrides that lead to another working server. */
    elsewhere?(): Promise<Record<string, unknown>>;
    /** How that server is refused, where it is not by its identity. */
    refusalElsewhere?: RegExp;
    /** The wire to the server, and overrides that make the provider's requests pass along it. */
    wired?(): Promise<{ wire: Wire; args?: Record<string, unknown> }>;
    /** Whether a delete leaves it in place by design. */
    survivesDelete?: boolean;
    /** Texts that must never be printed. */
    secrets?: string[];
    /** Frees what `prepare` set up, where leaving it would slow or hinder later tests. */
    dispose?(): Promise<unknown>;
}
