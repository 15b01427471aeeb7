/** Changing and comparing documents that libvirt has read and written again. */
import type { Element } from "@xmldom/xmldom";
import { Xml, xmlLibrary, type Markup } from ".";

export const nameOf = ({ node }: Xml): string => node.nodeName;

export function childrenOf({ node }: Xml): Xml[] {
    return [...node.childNodes].filter((child) => child.nodeType === 1).map((child) => new Xml(child as Element));
}

function attributesOf({ node }: Xml): [string, string][] {
    return [...node.attributes].filter(({ name }) => !name.startsWith("xmlns")).map(({ name, value }) => [name, value]);
}

export const serialize = ({ node }: Xml): string => new (xmlLibrary().XMLSerializer)().serializeToString(node);

export const copyOf = ({ node }: Xml): Xml => new Xml(node.cloneNode(true) as Element);

/** Appends a copy, and gives it. */
export function append(parent: Xml, child: Xml | Markup): Xml {
    const { node } = child instanceof Xml ? child : Xml.parse(child.xml);
    const copy = parent.node.ownerDocument?.importNode(node, true) as Element;
    parent.node.appendChild(copy);
    return new Xml(copy);
}

export function remove({ node }: Xml): void {
    node.parentNode?.removeChild(node);
}

/** A copy without the elements at these paths. */
export function without(xml: Xml, ...paths: string[]): Xml {
    const copy = copyOf(xml);
    paths.flatMap((path) => copy.all(path)).forEach(remove);
    return copy;
}

/** Lays one element over another: its attributes and text win, and children of one name are merged in turn. */
export function overlay(base: Xml, top: Xml): void {
    for (const [name, value] of attributesOf(top)) base.node.setAttribute(name, value);
    const children = childrenOf(top);
    if (children.length === 0 && top.node.textContent) base.node.textContent = top.node.textContent;
    for (const child of children) {
        const twin = base.find(nameOf(child));
        if (twin && top.all(nameOf(child)).length === 1) overlay(twin, child);
        else if (!base.all(nameOf(child)).some((other) => holds(other, child))) append(base, child);
    }
}

/** The paths of all that `wanted` says and `actual` does not. What only `actual` has is no difference. */
export function differences(wanted: Xml, actual: Xml, above = ""): string[] {
    const found = attributesOf(wanted)
        .filter(([name, value]) => actual.node.getAttribute(name) !== value)
        .map(([name]) => `${above}@${name}`);
    const children = childrenOf(wanted);
    const text = children.length === 0 && wanted.node.textContent?.trim();
    if (text && text !== actual.node.textContent?.trim()) found.push(above.slice(0, -1));

    // libvirt reorders elements, so each is paired with the one most like it: equal ones first.
    const free = new Set(childrenOf(actual));
    const candidates = (child: Xml) => [...free].filter((other) => nameOf(other) === nameOf(child));
    const unmatched = children.filter((child) => {
        const twin = candidates(child).find((other) => holds(other, child));
        return !(twin && free.delete(twin));
    });
    for (const child of unmatched) {
        const path = above + nameOf(child);
        const [nearest] = candidates(child)
            .map((other) => ({ other, paths: differences(child, other, `${path}/`) }))
            .sort((a, b) => a.paths.length - b.paths.length);
        if (nearest) free.delete(nearest.other);
        found.push(...(nearest?.paths ?? [path]));
    }
    return found;
}

export const holds = (actual: Xml, wanted: Xml): boolean => differences(wanted, actual).length === 0;
