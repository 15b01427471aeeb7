import { mapValues } from "../../../util/values";
import { formatConstraints } from "../../notation/constraints";
import { formatStorage } from "../../notation/directives";
import { liveExposure } from "./settings";
import type { Declarable, Seen } from "./shape";

/**
 * An uploaded resource cannot be read back, and is left out.
 *
 * @param chosen The options that someone has set.
 */
export function declarableOf(seen: Seen, chosen: string[]): Declarable {
    const { "": usual = "alpha", ...bindings } = seen.status["endpoint-bindings"] ?? {};
    const unusual = Object.entries(bindings).filter(([, space]) => space !== usual);
    const fromStore = seen.resources.filter(({ origin, revision }) => origin === "store" && revision >= 0);
    return {
        config: Object.fromEntries(chosen.map((key) => [key, seen.config[key] as string | number | boolean])),
        constraints: formatConstraints(seen.constraints),
        trust: seen.trust,
        expose: liveExposure(seen),
        storage: mapValues(
            Object.fromEntries(Object.entries(seen.storage ?? {}).filter(([, { count }]) => count)),
            formatStorage,
        ),
        bindings: { ...(usual !== "alpha" && { "": usual }), ...Object.fromEntries(unusual) },
        resources: Object.fromEntries(fromStore.map(({ name, revision }) => [name, revision])),
        placement: seen.units.flatMap(({ machine }) => (machine && !seen.isSubordinate ? [machine] : [])),
    };
}
