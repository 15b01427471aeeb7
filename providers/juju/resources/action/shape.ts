import type { Bag } from "../../../util/values";
import * as z from "../../../util/zod";
import { fixed, inModelInputs, type InModel, type ModelMemo } from "../../models/common";
import type { Run } from "./operations";

export const actionInputs = z.strictObject({
    connection: inModelInputs.connection,
    model: inModelInputs.model,
    unit: fixed(z.string().regex(/^[a-z][a-z\d-]*\/(\d+|leader)$/, 'must be like "db/0" or "db/leader"')),
    action: fixed(z.string().regex(/^[a-z\d][a-z\d-]*$/, 'must be the name of an action, like "get-password"')),
    params: fixed(z.record(z.string(), z.unknown())).default({}),
    triggers: fixed(z.array(z.unknown())).default([]),
});

export type Want = z.output<typeof actionInputs>;

export interface ActionShape extends InModel {
    want: Want;
    seen: Run & { modelUuid: string };
    outputs: { results: Bag; operation: number; ranOn: string };
    memo: ModelMemo & {
        /** The key of its claim, which stays when an alias gives the resource another address. */
        claim: string;
        /** The run whose failure has been reported, so that the next `up` is meant to try again. */
        failed: number;
    };
    notes: {
        id: number;
        /** `memo.failed`, as an earlier operation left it. */
        reported: number;
        /** Why the unit cannot take an action yet. */
        obstacle: { reason: string; isMissing: boolean };
    };
}

export const applicationOf = ({ unit }: Pick<Want, "unit">): string => unit.slice(0, unit.indexOf("/"));
