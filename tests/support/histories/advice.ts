/** What a user does to a program when an error asks for it. */
import { isDeepStrictEqual } from "node:util";
import { shapeOf } from "../../../providers/util/schema";
import { definitionOf } from "../../../sdk/core/catalogs";
import type { Declaration, Program } from "./program";
import type { Stated } from "./runner";
import { stemOf } from "./world";

/** `stated` is what state has of the resource, under any of its names. Nothing where the advice is not for this one. */
type Follow = (one: Declaration, stated: Stated[], asked: string) => Declaration | false;

const withArgs = (one: Declaration, args: object) => ({ ...one, args: { ...one.args, ...args } });

const inputsOf = ({ type }: Declaration) =>
    shapeOf(definitionOf(type.replace(".", ":").replace(/Manifests$/, "Manifest")).inputs) ?? {};

/** For a rename that was applied and then undone. */
const giveAlias: Follow = (one, stated) => {
    const known = [one.name, ...(one.options?.aliases ?? []).map(({ name }) => name)];
    if (stated.length === 0 || stated.some(({ name }) => known.includes(name))) return false;
    return { ...one, options: { ...one.options, aliases: [{ name: stated.at(-1).name }] } };
};

/** For a volume that grew in a run that then failed. */
const keepSize: Follow = (one, stated) => {
    const size = stated.at(-1)?.outputs.capacity;
    return size > one.args.size && withArgs(one, { size });
};

const ADVICE: [RegExp, Follow][] = [
    [/aliases option/, giveAlias],
    [/Keep the larger size/, keepSize],
    [
        /its provider is (\w+).*Declare that provider/,
        (one, _, provider) => !!one.args.provider && withArgs(one, { provider }),
    ],
    [/Leave out (machineId)/, (one, _, input) => input in one.args && withArgs(one, { [input]: undefined })],
    [
        /[Ss]et (adopt|allowDataLoss|allowDowngrade): true/,
        (one, _, input) => input in inputsOf(one) && !one.args[input] && withArgs(one, { [input]: true }),
    ],
];

/** The program after the first advice in the errors that changes it. */
export function followAdvice(errors: string, program: Program, resources: Stated[]) {
    const statedAs = ({ name }: Declaration) => resources.filter((one) => stemOf(one.name) === stemOf(name));
    for (const [pattern, follow] of ADVICE) {
        const [advice, asked] = pattern.exec(errors) ?? [];
        const edited = advice && program.map((one) => follow(one, statedAs(one), asked) || one);
        if (edited && !isDeepStrictEqual(edited, program)) return { advice, program: edited };
    }
    return undefined;
}
