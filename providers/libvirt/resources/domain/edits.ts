/** The `xml` input: XPath edits to the generated document. */
import type { Attr, Element, Node } from "@xmldom/xmldom";
import { ConfirmedError, messageOf } from "../../../util/errors";
import { parsedWith } from "../../../util/schema";
import { lazy } from "../../../util/values";
import * as z from "../../../util/zod";
import { Xml, xmlText } from "../../xml";
import { append, childrenOf, holds, nameOf } from "../../xml/tree";

const QEMU = "http://libvirt.org/schemas/domain/qemu/1.0";
const DEEPEST = 32;

/** Its own types would bring the browser's DOM into the whole build. */
type XPath = { useNamespaces(prefixes: Record<string, string>): (path: string, node: Node) => unknown };
const library = lazy(() => require("xpath") as XPath);

function select(path: string, { node }: Xml): Node[] {
    let found: unknown;
    try {
        found = library().useNamespaces({ qemu: QEMU })(path, node);
    } catch (error) {
        throw new ConfirmedError(`"${path}" is not an XPath: ${messageOf(error)}`);
    }
    if (!Array.isArray(found)) throw new ConfirmedError(`"${path}" must select elements or attributes`);
    return found as Node[];
}

function elementsIn(fragment: string): Xml[] {
    const elements = childrenOf(Xml.parse(`<fragment xmlns:qemu="${QEMU}">${fragment}</fragment>`));
    if (elements.length === 0) throw new ConfirmedError("the value to append must be XML elements");
    for (let [level, depth] = [elements, 0]; level.length > 0; level = level.flatMap(childrenOf)) {
        if (++depth > DEEPEST) throw new ConfirmedError(`the XML is nested more than ${DEEPEST} deep`);
    }
    return elements;
}

export const edit = z
    .strictObject({
        action: z.enum(["set", "append", "remove"]),
        path: parsedWith(z.string().max(1024), (path) => (select(path, Xml.parse("<domain/>")), path)),
        value: xmlText.max(1024 * 1024).optional(),
    })
    .check(({ value: { action, value }, issues }) => {
        try {
            if ((action === "remove") !== (value === undefined))
                throw new ConfirmedError("is required for set and append, and only for those");
            if (action === "append") elementsIn(value ?? "");
        } catch (error) {
            issues.push({ code: "custom", input: value, path: ["value"], message: messageOf(error) });
        }
    });

export type Edit = z.output<typeof edit>;

const isElement = (node: Node): node is Element => node.nodeType === 1;
const isAttribute = (node: Node): node is Attr => node.nodeType === 2;

/** Gives the number of nodes that it applied to. Applying one again changes nothing. */
function apply(document: Xml, { action, path, value = "" }: Edit): number {
    // The attribute to set need not be there yet.
    const [, owner, attribute] = (action === "set" && /^(.*[^/])\/@([\w:-]+)$/.exec(path)) || [];
    const nodes = select(owner ?? path, document);
    for (const node of nodes) {
        if (action === "remove") {
            if (isAttribute(node)) node.ownerElement?.removeAttributeNode(node);
            else node.parentNode?.removeChild(node);
        } else if (action === "set") {
            if (attribute && isElement(node)) node.setAttribute(attribute, value);
            else if (isAttribute(node)) node.ownerElement?.setAttribute(node.name, value);
            else node.textContent = value;
        } else if (isElement(node)) {
            const parent = new Xml(node);
            const isNew = (child: Xml) => !parent.all(nameOf(child)).some((other) => holds(other, child));
            for (const child of elementsIn(value).filter(isNew)) append(parent, child);
        } else {
            return 0;
        }
    }
    return nodes.length;
}

/** @param again Whether the document may hold their results already, so that there may be nothing to remove. */
export function applyEdits(document: Xml, edits: Edit[], again: boolean): void {
    const identity = () => JSON.stringify([document.text("name"), document.text("uuid"), !document.node.parentNode]);
    const before = identity();
    for (const [at, one] of edits.entries()) {
        if (apply(document, one) === 0 && !again) throw new ConfirmedError(`xml[${at}]: "${one.path}" matches nothing`);
        if (identity() !== before) throw new ConfirmedError(`xml[${at}]: an edit cannot change the name or the UUID`);
    }
}
