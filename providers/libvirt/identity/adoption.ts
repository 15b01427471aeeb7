import type { Shape, View } from "../../core/attempt";
import { stableUuid } from "../../util/stable";

/** The UUID under which this operation defines an object. */
export const newUuid = ({ nonce }: { nonce: string }): string => stableUuid(nonce);

/** Whether this operation takes over an object that it neither made nor had in state. */
export function isBeingAdopted({ uuid }: { uuid: string }, view: View<Shape & { outputs: { uuid: string } }>): boolean {
    return !view.resumed && uuid !== newUuid(view) && uuid !== view.before?.outputs.uuid;
}
