/** Which of a program's resources wait for which, and which stand on which. */
import * as pulumi from "@pulumi/pulumi";
import type { Reference } from "../../providers/core/definition";
import type { Dependant } from "../../providers/core/placement";
import { isBag, type Bag } from "../../providers/util/values";
import { declarationOf, type Declared } from "./declared";

/** The resources of ours among a resource's options and plain inputs. */
export function needsOf(args: Bag, { parent, dependsOn }: pulumi.CustomResourceOptions): Declared[] {
    const within = (value: unknown): Declared[] => {
        const declared = declarationOf(value);
        if (declared) return [declared];
        return isBag(value) || Array.isArray(value) ? Object.values(value).flatMap(within) : [];
    };
    return within([parent, dependsOn, args]);
}

const namesUsedBy = new WeakMap<Declared, Set<Declared>>();

/** The shortest way by which one waits for the other. */
function wayFrom(start: Declared, goal: Declared, next: (one: Declared) => Iterable<Declared>): Declared[] | undefined {
    const ways = new Map([[start, [start]]]);
    for (const [one, way] of ways)
        for (const other of next(one)) if (!ways.has(other)) ways.set(other, [...way, other]);
    return ways.get(goal);
}

/** Records that a plain name means another resource. False where names alone would close a circle: one is left out. */
export function link(from: Declared, to: Declared): boolean {
    const byName = (one: Declared) => namesUsedBy.get(one) ?? [];
    if (wayFrom(to, from, byName)) return false;
    const circle = wayFrom(to, from, (one) => [...one.needs, ...byName(one)]);
    if (circle) {
        const names = [from, ...circle].map(({ definition, logicalName }) => `${definition.token} "${logicalName}"`);
        const message =
            `these resources form a dependency cycle: ${names.join(" → ")}. The first names the second, and a name is a ` +
            "dependency. Take out the parent, dependsOn or input that leads back to it";
        throw Object.assign(new pulumi.RunError(message), { stack: message });
    }
    namesUsedBy.set(from, new Set(byName(from)).add(to));
    return true;
}

export function standOn(declared: Declared, other: Declared | undefined, reference: Reference): void {
    const standsOn = reference.standsOn?.(declared.args);
    if (standsOn) other?.dependants.push({ declared, standsOn });
}

/** Those that stand on a resource, once the program has declared all that it declares without waiting. */
export async function dependantsOf(self: () => Declared): Promise<Dependant[]> {
    // Names are matched one turn of the event loop after their resource was declared.
    for (let turn = 0; turn < 2; turn++) await new Promise((resolve) => setImmediate(resolve));
    return self().dependants.map(({ declared: { definition, logicalName, args }, standsOn }) => ({
        token: definition.token,
        logicalName,
        standsOn,
        // An output may itself wait for this resource, so it counts as consent here. Its own diff decides then.
        allowsDataLoss: !!args.allowDataLoss,
    }));
}
