/** The ways in which a program is edited. Each changes it in place and tells what it did, or nothing if it does not apply. */
import { withValue } from "../../../providers/util/values";
import { print, refsIn, type Declaration, type Program } from "./program";
import type { Stated } from "./runner";
import { pick, stemOf, type World } from "./world";

type Edit = (program: Program, world: World, resources: Stated[], choices: number[]) => string | undefined;

const usersOf = (program: Program, { name }: Declaration) => refsIn(program).filter((one) => one.ref === name);

function rename(how: "with an alias" | "and adopt it" | "alone"): Edit {
    return (program, world, resources, [which, suffix]) => {
        const declaration = pick(program, which);
        const { name, options } = declaration;
        const stated = resources.findLast((one) => one.name === name);
        const adoption = stated && world.adoption(stated);
        if (how === "and adopt it" && !adoption) return undefined;
        const fresh = `${name}_${suffix % 10}`;
        usersOf(program, declaration).forEach((one) => (one.ref = fresh));
        declaration.name = fresh;
        declaration.options = {
            ...options,
            aliases: how === "with an alias" ? [...(options?.aliases ?? []), { name }] : undefined,
        };
        if (how === "and adopt it")
            declaration.args = Object.entries(adoption).reduce(
                (args, [path, value]) => withValue(args, path, value),
                declaration.args,
            );
        return `rename ${name} to ${fresh} ${how}`;
    };
}

const inputsOf = (program: Program, world: World) =>
    program.flatMap((declaration) =>
        Object.entries(world.edits[stemOf(declaration.name)] ?? {}).map(([path, values]) => ({
            declaration,
            path,
            values,
        })),
    );

/** Points the references in a value at the names that their resources have now. False if one is gone. */
function resolve(value: unknown, program: Program): boolean {
    return refsIn(value).every((one) => (one.ref = program.find(({ name }) => stemOf(name) === one.ref)?.name));
}

export const EDITS: Record<string, Edit> = {
    set(program, world, _, [which, choice]) {
        const { declaration, path, values = [] } = pick(inputsOf(program, world), which) ?? {};
        const value = structuredClone(pick(values, choice));
        if (!declaration || !resolve(value, program.slice(0, program.indexOf(declaration)))) return undefined;
        declaration.args = withValue(declaration.args, path, value);
        return `set ${declaration.name}.${path} to ${print(value).slice(0, 120)}`;
    },
    ignore(program, world, _, [which]) {
        const { declaration, path } =
            pick(
                inputsOf(program, world).filter(({ path }) => /units|runStrategy|running|memory/.test(path)),
                which,
            ) ?? {};
        if (!declaration) return undefined;
        declaration.options = { ...declaration.options, ignoreChanges: [path] };
        return `ignore changes to ${declaration.name}.${path}`;
    },
    add(program, world, _, [which]) {
        const group = structuredClone(pick(world.extras, which)) ?? [];
        const isThere = group.some(({ name }) => program.some((other) => stemOf(other.name) === name));
        if (group.length === 0 || isThere || !resolve(group, [...program, ...group])) return undefined;
        program.push(...group);
        return `add ${group.map(({ name }) => name).join(" and ")}`;
    },
    remove(program, _, __, [which]) {
        const unused = pick(
            program.filter((one) => usersOf(program, one).length === 0),
            which,
        );
        if (program.length < 2) return undefined;
        program.splice(program.indexOf(unused), 1);
        return `remove ${unused.name}`;
    },
    respell(program, _, resources, [which]) {
        const reference = pick(refsIn(program), which);
        const name = resources.find((one) => one.name === reference?.ref)?.outputs.name;
        const isFixed = JSON.stringify(program.find((one) => one.name === reference?.ref)?.args ?? {}).includes(
            `"${name}"`,
        );
        if (!name || !isFixed) return undefined;
        reference.plain = reference.plain ? undefined : name;
        return `refer to ${reference.ref} ${reference.plain ? "by its name" : "as a resource"}`;
    },
    alias: rename("with an alias"),
    adopt: rename("and adopt it"),
    rename: rename("alone"),
};
