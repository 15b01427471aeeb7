/** Word of unfinished creates, kept in a model's annotations. Their keys are part of the state format. */
import type { Intents } from "../../core/definition";
import type { Controller } from "../client/controller";
import type { ModelSession } from "../client/model";
import { hasCode } from "../client/refusal";

export const mark = (suffix: string): string => `pulumi-confirmed-${suffix}`;

/**
 * A user who may not annotate the model leaves no intent, and needs `adopt` after a crash.
 *
 * @param modelOf The model that keeps the intent.
 * @param companions Other annotations that last only as long as the intent.
 */
export function intentsIn<Want>(
    modelOf: (want: Want) => string,
    companions: (address: string, want: Want) => string[] = () => [],
): Intents<Controller, Want> {
    async function use<T>(client: Controller, want: Want, work: (model: ModelSession) => Promise<T>) {
        try {
            return await client.readModel(modelOf(want), work);
        } catch (error) {
            if (hasCode(error, "unauthorized access")) return undefined;
            throw error;
        }
    }
    return {
        find: (client, address, want) => use(client, want, (model) => model.rareAnnotation(mark(address))),
        put: (client, address, want, key) => use(client, want, (model) => model.annotate({ [mark(address)]: key })),
        clear(client, address, want) {
            const blanks = [mark(address), ...companions(address, want)].map((key) => [key, ""] as const);
            return use(client, want, (model) => model.annotate(Object.fromEntries(blanks)));
        },
    };
}

export const modelIntents = intentsIn((want: { model: string }) => want.model);

export const CONTROLLER_MODEL = "admin/controller";

/** For what belongs to no model. */
export const controllerIntents = intentsIn<object>(() => CONTROLLER_MODEL);
