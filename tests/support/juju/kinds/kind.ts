import type { Specimen } from "../../subject";
import type { Controller } from "../controller";

export interface Stage extends Controller {
    name: string;
    /** Adds a model that goes when the test ends. */
    addModel(name: string): Promise<string>;
}

/** What differs between the kinds. */
export interface Kind extends Partial<Specimen> {
    args: Specimen["args"];
    /** Makes it as someone else would; its result is overrides that name it. */
    byHand?(): Promise<Record<string, unknown> | void>;
}

export type Kinds = Record<string, (stage: Stage) => Promise<Kind>>;

/** Makes a write and drops its reply, which would otherwise be taken for overrides. */
export const doing = (write: () => Promise<unknown>) => async () => void (await write());
