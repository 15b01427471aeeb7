/** What the program says of a resource that another refers to. A provider is told only its id. */
import { isBag } from "../../providers/util/values";
import { declarationOf, programIndex, type Declared } from "../core/declared";
import { whenResolved } from "../core/inputs";

/**
 * What `read` makes of the resource that is given, that an output is of, or that a plain name matches. Nothing if it
 * is not in this program.
 *
 * @internal
 */
export function fromDeclared(token: string, given: unknown, read: (declared: Declared) => unknown): unknown {
    const index = programIndex();
    const readIf = (declared: Declared | undefined) =>
        declared?.definition.token === token ? read(declared) : undefined;
    const byName = async (name: unknown) => {
        // By then the program has declared all that it declares without waiting.
        await new Promise((resolve) => setImmediate(resolve));
        const [only, another] = typeof name === "string" ? index(token, name.replace(/^.*\//, "")) : [];
        return another ? undefined : readIf(only);
    };
    if (given == null || declarationOf(given)) return readIf(declarationOf(given));
    return whenResolved(given, (value) =>
        declarationOf(value) ? readIf(declarationOf(value)) : byName(isBag(value) ? value.name : value),
    );
}
