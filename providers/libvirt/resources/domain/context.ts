import type { Xml } from "../../xml";
import type { Context } from "./shape";

/** A default, which an adopted domain goes without. */
export const usual = <T>({ adopted }: Context, value: T): T | undefined => (adopted ? undefined : value);

export const architectureOf = ({ want, defined, sources }: Context): string =>
    want.architecture ?? defined?.text("os/type/@arch") ?? sources.hostArchitecture;

export const isX86 = (context: Context): boolean => ["x86_64", "i686"].includes(architectureOf(context));

/**
 * Pairs each wanted item with one that is there already, by the first test that finds one for it. So a device keeps
 * its identity when others come and go.
 */
export function pairUp<Item>(wanted: Item[], present: Xml[], ...tests: ((item: Item, other: Xml) => boolean)[]) {
    const twins = new Map<Item, Xml>();
    const free = new Set(present);
    for (const test of tests) {
        for (const item of wanted.filter((one) => !twins.has(one))) {
            const twin = [...free].find((other) => test(item, other));
            if (twin && free.delete(twin)) twins.set(item, twin);
        }
    }
    return twins;
}
