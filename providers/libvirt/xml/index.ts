/** Writing and reading libvirt's XML. Users' text is escaped here and nowhere else. */
import type * as XmlDom from "@xmldom/xmldom";
import { ConfirmedError, messageOf } from "../../util/errors";
import { lazy } from "../../util/values";
import * as z from "../../util/zod";

export const xmlLibrary = lazy(() => require("@xmldom/xmldom") as typeof XmlDom);

/** Finished markup, as opposed to text. */
export class Markup {
    constructor(readonly xml: string) {}
}

type Scalar = string | number | undefined;
export type Child = Markup | Scalar | false | Child[];

/** The schema of any text that goes into XML, which has no way to hold most control characters. */
export const xmlText = z
    .string()
    .regex(/^(?:[\t\n\r]|[^\p{Cc}\p{Cs}\uFFFE\uFFFF])*$/u, "must not hold control characters");

/** The schema of the name of a pool, volume, network or domain. */
export const objectName = z
    .string()
    .min(1, "must not be empty")
    .refine((name) => Buffer.byteLength(name) <= 240, "must be at most 240 bytes long")
    .regex(/^(?!\.\.?$)[^/\p{Cc}\p{Cs}\uFFFE\uFFFF]*$/u, 'must not hold "/" or control characters');

const escape = (text: string | number) => String(text).replace(/[<>&"'\t\n\r]/g, (one) => `&#${one.charCodeAt(0)};`);

function render(child: Child): string {
    if (child === undefined || child === false) return "";
    if (Array.isArray(child)) return child.map(render).join("");
    return child instanceof Markup ? child.xml : escape(child);
}

/** An element. Attributes and children that are `undefined` or `false` are left out. */
export function element(name: string, attributes: Record<string, Scalar> = {}, ...children: Child[]): Markup {
    const listed = Object.entries(attributes).map(([key, value]) =>
        value === undefined ? "" : ` ${key}="${escape(value)}"`,
    );
    const content = render(children);
    return new Markup(`<${name}${listed.join("")}${content ? `>${content}</${name}>` : "/>"}`);
}

/** An element that holds only text; nothing if there is none. */
export function textElement(name: string, text: Scalar): Markup | undefined {
    return text === undefined ? undefined : element(name, {}, text);
}

/** An element that was read. Paths are names of nested elements, as in `target/format`. */
export class Xml {
    constructor(readonly node: XmlDom.Element) {}

    static parse(text: string): Xml {
        const { DOMParser, onErrorStopParsing } = xmlLibrary();
        try {
            // The default would also turn U+0085 and U+2028 into line feeds, as only XML 1.1 does.
            const parser = new DOMParser({
                onError: onErrorStopParsing,
                normalizeLineEndings: (source) => source,
                locator: false,
            });
            return new Xml(parser.parseFromString(text, "text/xml").documentElement as XmlDom.Element);
        } catch (error) {
            throw new ConfirmedError(`the XML is not well-formed: ${messageOf(error)}`);
        }
    }

    all(path: string): Xml[] {
        const childrenOf = ({ node }: Xml, name: string) =>
            [...node.childNodes]
                .filter((child) => child.nodeName === name)
                .map((child) => new Xml(child as XmlDom.Element));
        return path.split("/").reduce<Xml[]>((found, name) => found.flatMap((one) => childrenOf(one, name)), [this]);
    }

    find(path: string): Xml | undefined {
        return this.all(path)[0];
    }

    /** The text of the element at the path, or with a last step like `@type`, of that attribute. */
    text(path: string): string | undefined {
        const [elements = "", attribute] = path.split(/\/?@/);
        const node = elements ? this.find(elements)?.node : this.node;
        return (attribute ? node?.getAttribute(attribute) : node?.textContent) ?? undefined;
    }

    number(path: string): number | undefined {
        const text = this.text(path);
        return text === undefined ? undefined : Number(text);
    }
}
