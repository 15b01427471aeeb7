/** How a create says whose it is: by a label that the create itself carries, and that goes once it is confirmed. */
import type { Intents } from "../../core/definition";
import type { Client } from "../client/client";
import { isRefusal } from "../client/refusal";
import type { Live, Ref } from "./object";

/** Its value is the address of the resource. Permanent. */
export const UNFINISHED = "pulumi-confirmed/unfinished";

const POINTER = `/metadata/labels/${UNFINISHED.replace("/", "~1")}`;

export const markOn = (object: Live<unknown>): string | undefined => object.metadata.labels?.[UNFINISHED];

export function labelIntents<Want>(
    refOf: (want: Want) => Ref,
    keyOf: (want: Want, name: string) => string,
): Intents<Client, Want> {
    return {
        async find(client, address, want) {
            const ref = refOf(want);
            const candidates = await client.labelled(ref, UNFINISHED, address).catch(async (error: unknown) => {
                if (!isRefusal(error, 403, 405)) throw error;
                // Without the right to list, a fixed name can still be found.
                return [await client.get(ref)].filter((object) => object !== undefined);
            });
            const ours = candidates.filter((one) => markOn(one) === address && !one.metadata.deletionTimestamp);
            const begun = ours.find((one) => one.metadata.name === ref.name) ?? ours[0];
            return begun && keyOf(want, begun.metadata.name);
        },
        put: () => Promise.resolve(),
        async clear(client, address, want) {
            if (!(await client.serves(refOf(want)))) return;
            const ifOurs = { op: "test", path: POINTER, value: address };
            await client.patch(refOf(want), [ifOurs, { op: "remove", path: POINTER }]).catch((error: unknown) => {
                const notOurs = isRefusal(error, 422) && !error.details.causes;
                if (!notOurs && !isRefusal(error, 404)) throw error;
            });
        },
    };
}
