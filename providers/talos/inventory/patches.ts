/** The patches that make a generated config into the one that a node has. */
import { isDeepStrictEqual } from "node:util";
import { isBag, type Bag } from "../../util/values";
import { identityOf, kindOf } from "../config/documents";
import { REPLACED } from "../config/fields";

/** A change to one document, or to one section of the main one, so that nodes can share it. */
export interface Piece {
    /** Applied first. A patch adds to a list, so one that is to differ otherwise is deleted and given again. */
    deletes?: Bag;
    sets?: Bag;
}

const DELETE = { $patch: "delete" };

const isNothing = (value: unknown) => value == null || isDeepStrictEqual(value, []);

function changeOf(from: unknown, to: unknown, path: string[]): { deletes?: unknown; sets?: unknown } {
    if (isDeepStrictEqual(from, to) || (isNothing(from) && isNothing(to))) return {};
    if (isNothing(to)) return { deletes: DELETE };
    if (isNothing(from) || REPLACED.has(path.join("."))) return { sets: to };
    if (isBag(from) && isBag(to)) {
        const changes = Object.keys({ ...to, ...from }).map(
            (key) => [key, changeOf(from[key], to[key], [...path, key])] as const,
        );
        const part = (side: keyof Piece) => {
            const entries = changes.flatMap(([key, change]) =>
                change[side] === undefined ? [] : [[key, change[side]]],
            );
            return entries.length > 0 ? (Object.fromEntries(entries) as Bag) : undefined;
        };
        return { deletes: part("deletes"), sets: part("sets") };
    }
    if (Array.isArray(from) && Array.isArray(to) && isDeepStrictEqual(from, to.slice(0, from.length)))
        return { sets: to.slice(from.length) };
    // Talos takes a zero for a value that was left out.
    return typeof from === "object" || to === 0 || to === "" ? { deletes: DELETE, sets: to } : { sets: to };
}

export function piecesOf(generated: Bag[], live: Bag[]): Piece[] {
    const [from, to] = [generated, live].map((config) => new Map(config.map((one) => [identityOf(one), one])));
    return [...new Map([...(from ?? []), ...(to ?? [])])].flatMap(([identity, document]): Piece[] => {
        const [before, after] = [from?.get(identity), to?.get(identity)];
        if (!kindOf(document)) return sectionsOf(before ?? {}, after ?? {});
        const { apiVersion, kind, name } = document;
        const head = { apiVersion, kind, ...(name !== undefined && { name }) };
        if (!before || !after) return [after ? { sets: after } : { deletes: { ...head, ...DELETE } }];
        return pieceOf(changeOf(before, after, [kindOf(document)]), (part) => ({ ...head, ...(part as Bag) }));
    });
}

function sectionsOf(before: Bag, after: Bag): Piece[] {
    return Object.keys({ ...after, ...before }).flatMap((top) => {
        const [from, to] = [before[top], after[top]];
        if (!isBag(from) || !isBag(to)) return pieceOf(changeOf(from, to, ["", top]), (part) => ({ [top]: part }));
        return Object.keys({ ...to, ...from }).flatMap((key) =>
            pieceOf(changeOf(from[key], to[key], ["", top, key]), (part) => ({ [top]: { [key]: part } })),
        );
    });
}

function pieceOf({ deletes, sets }: ReturnType<typeof changeOf>, wrap: (part: unknown) => Bag): Piece[] {
    const [first, second] = [deletes, sets].map((part) => (part === undefined ? undefined : wrap(part)));
    return first || second ? [{ deletes: first, sets: second }] : [];
}

/** As few patches as can be: those of the main document are joined. */
export function patchesOf(pieces: Piece[]): Bag[] {
    return (["deletes", "sets"] as const).flatMap((side) => {
        const parts = pieces.map((piece) => piece[side]).filter((part) => part !== undefined);
        const main: Bag = {};
        for (const [top, value] of parts.filter((part) => !kindOf(part)).flatMap((part) => Object.entries(part)))
            main[top] = isBag(value) ? { ...(main[top] as Bag | undefined), ...value } : value;
        return [...(Object.keys(main).length > 0 ? [main] : []), ...parts.filter(kindOf)];
    });
}

/** Takes the pieces that all of several lists have out of each. */
export function takeShared(lists: Piece[][]): Piece[] {
    const has = (pieces: Piece[], piece: Piece) => pieces.some((other) => isDeepStrictEqual(other, piece));
    const shared = lists.length > 1 ? (lists[0] ?? []).filter((piece) => lists.every((list) => has(list, piece))) : [];
    for (const list of lists) list.splice(0, list.length, ...list.filter((piece) => !has(shared, piece)));
    return shared;
}
