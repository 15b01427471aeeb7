/** The tables of inputs and outputs that end each resource's page, made from the doc comments of the built package. */
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import ts from "typescript";
import { ROOT } from "./paths";
import { SYSTEMS } from "./systems";

const MARK = "<!-- `npm run docs:fields` writes the rest of this page from the doc comments. -->";

/** KubeVirt's own manual has its specs. */
const NOT_EXPANDED = /\/spec\/.*\.d\.ts$|node_modules/;

const HEADER = ["| Name | Type | Meaning |", "|---|---|---|"];

const cell = (text: string) =>
    text
        .replace(/\{@link ([^}]+)\}/g, (_, name) => `\`${name.trim()}\``)
        .replace(/\s+/g, " ")
        .replaceAll("|", "\\|");

/** The type of the field that `Args["field"]` means. */
function fieldMeant(checker: ts.TypeChecker, { objectType, indexType }: ts.IndexedAccessTypeNode): ts.TypeNode {
    const field = checker.getTypeFromTypeNode(objectType).getProperty(JSON.parse(indexType.getText()));
    return (field.declarations[0] as ts.PropertySignature).type;
}

/** Without `Input` and `Output`, which nearly every field has. */
function textOf(checker: ts.TypeChecker, node: ts.TypeNode): string {
    const typeText = (part: ts.TypeNode) => textOf(checker, part);
    if (ts.isIndexedAccessTypeNode(node)) return typeText(fieldMeant(checker, node));
    if (ts.isTypeReferenceNode(node) && /^(pulumi\.)?(Input|Output|Unwrap)$/.test(node.typeName.getText()))
        return typeText(node.typeArguments[0]);
    if (ts.isTypeReferenceNode(node) && node.typeArguments)
        return `${node.typeName.getText()}<${node.typeArguments.map(typeText).join(", ")}>`;
    if (ts.isParenthesizedTypeNode(node)) return typeText(node.type);
    if (ts.isUnionTypeNode(node))
        return [...new Set(node.types.map(typeText))].filter((one) => one !== "undefined").join(" | ");
    if (ts.isArrayTypeNode(node)) return `${typeText(node.elementType).replace(/^.* \| .*$/s, "($&)")}[]`;
    return node
        .getText()
        .replace(/\/\*\*.*?\*\//gs, "")
        .replace(/(pulumi\.)?Input<([^<>]*)>/g, "$2");
}

function tablesOf(checker: ts.TypeChecker, declaration: ts.ClassDeclaration, system: string): string {
    const [nested, aliases] = [new Set<ts.Symbol>(), new Set<ts.Symbol>()];
    function noteNested(node: ts.Node): void {
        if (ts.isIndexedAccessTypeNode(node)) return noteNested(fieldMeant(checker, node));
        const named = ts.isTypeReferenceNode(node) && checker.getSymbolAtLocation(node.typeName);
        const symbol = named && (named.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(named) : named);
        const declared = symbol && symbol.declarations[0];
        if (declared && symbol.name !== "Connection" && !NOT_EXPANDED.test(declared.getSourceFile().fileName)) {
            if (ts.isInterfaceDeclaration(declared)) nested.add(symbol);
            if (ts.isTypeAliasDeclaration(declared) && !declared.typeParameters) aliases.add(symbol);
        }
        node.forEachChild(noteNested);
    }
    function table(fields: ts.Symbol[], marksRequired: boolean): string {
        const isOptional = (field: ts.Symbol) => Number(marksRequired && !!(field.flags & ts.SymbolFlags.Optional));
        const rows = fields
            .toSorted((one, other) => isOptional(one) - isOptional(other))
            .map((field) => {
                const { type } = field.declarations[0] as ts.PropertySignature;
                noteNested(type);
                const required = marksRequired && !(field.flags & ts.SymbolFlags.Optional) ? "**Required.** " : "";
                const meaning = ts.displayPartsToString(field.getDocumentationComment(checker));
                const code = `\`${cell(textOf(checker, type))}\``;
                // Each system's page describes its connection.
                const shown = code === "`Connection`" ? `[${code}](../${system}.md#connection)` : code;
                return `| \`${field.name}\` | ${shown} | ${required}${cell(meaning)} |`;
            });
        return [...HEADER, ...rows].join("\n");
    }

    const [constructor] = checker
        .getTypeOfSymbol(checker.getSymbolAtLocation(declaration.name))
        .getConstructSignatures();
    const args = checker.getNonNullableType(checker.getTypeOfSymbol(constructor.parameters[1]));
    const parts = ["## Inputs", table(args.getProperties(), true)];
    for (const symbol of nested)
        parts.push(`### ${symbol.name}`, table(checker.getDeclaredTypeOfSymbol(symbol).getProperties(), true));
    const aliasRows = [...aliases].map((alias) => {
        const { type } = alias.declarations[0] as ts.TypeAliasDeclaration;
        const meaning = ts.displayPartsToString(alias.getDocumentationComment(checker));
        return `| \`${alias.name}\` | \`${cell(textOf(checker, type))}\` | ${cell(meaning)} |`;
    });
    if (aliasRows.length > 0) parts.push("### Other types", [...HEADER, ...aliasRows].join("\n"));
    const outputs = declaration.members
        .filter(ts.isPropertyDeclaration)
        .map(({ name }) => checker.getSymbolAtLocation(name));
    if (outputs.length > 0) parts.push("## Outputs", table(outputs, false));
    return parts.join("\n\n");
}

/** Each resource's page as it is, and as it should be. */
export function resourcePages(): { page: string; name: string; text: string | undefined; current: string }[] {
    const entries = SYSTEMS.map((system) => path.join(ROOT, "dist/sdk", system, "index.d.ts"));
    const program = ts.createProgram(entries, { strict: true, module: ts.ModuleKind.Node16, types: [] });
    const checker = program.getTypeChecker();
    return SYSTEMS.flatMap((system, at) => {
        const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entries[at])));
        const symbols = exported.map((one) => (one.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one));
        return symbols.flatMap(({ name, valueDeclaration: declaration }) => {
            if (!declaration || !ts.isClassDeclaration(declaration)) return [];
            const page = `docs/${system}/${name.replace(/\B[A-Z]/g, "-$&").toLowerCase()}.md`;
            const text = existsSync(path.join(ROOT, page)) ? readFileSync(path.join(ROOT, page), "utf8") : undefined;
            const written = text?.split(MARK)[0].trimEnd() ?? `# ${system}.${name}`;
            return [
                {
                    page,
                    name: `${system}.${name}`,
                    text,
                    current: `${written}\n\n${MARK}\n\n${tablesOf(checker, declaration, system)}\n`,
                },
            ];
        });
    });
}
