import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import ts from "typescript";
import { projectFolder } from "../../support/engine";
import { realCrd } from "../../support/kubevirt/crds";
import { ROOT } from "../../support/paths";

const SOURCE = `import * as kubevirt from "${path.join(ROOT, "dist/sdk/kubevirt")}";
export declare const machine: kubevirt.VirtualMachineSpec;
export declare const volume: kubevirt.DataVolumeSpec;
const withCpu = (cpu: kubevirt.spec.Cpu) => cpu;
new kubevirt.VirtualMachine("exported", { metadata: { creationTimestamp: null }, spec: { ...machine, template: { metadata: { creationTimestamp: null }, spec: { domain: { devices: {} } } }, dataVolumeTemplates: [{ metadata: { name: "a", creationTimestamp: null }, spec: volume }] } });
withCpu({ cores: 2, ...kubevirt.untyped({ newer: true }) });
new kubevirt.VirtualMachine("vm", { spec: { runStrategy: "always", template: { spec: { domain: { devices: {} } } } } });
new kubevirt.VirtualMachine("vm", { spec: { template: { spec: { domain: { devices: { disks: [{ name: "a", disk: { buss: "virtio" } }] } } } } } });
`;

/** One type serves keys and passwords; KubeVirt's copy of the DataVolume spec lags CDI's; metadata has no schema. */
const KNOWN_DIFFERENCES = /userPassword\.propagationMethod\.|^dataVolumeTemplates\.(status$|spec\.)|(^|\.)metadata\./;

describe("the types of KubeVirt's specs", () => {
    let program: ts.Program;
    let source: ts.SourceFile;

    before(() => {
        const file = path.join(projectFolder(), "program.ts");
        writeFileSync(file, SOURCE);
        program = ts.createProgram([file], {
            strict: true,
            skipLibCheck: true,
            module: ts.ModuleKind.Node16,
            types: [],
        });
        source = program.getSourceFile(file);
    });

    function pathsOfType(type: ts.Type, above = ""): string[] {
        const checker = program.getTypeChecker();
        if (type.isUnion()) return type.types.flatMap((one) => pathsOfType(one, above));
        if (checker.isArrayType(type)) return pathsOfType(checker.getTypeArguments(type as ts.TypeReference)[0], above);
        if (
            !type.symbol?.declarations?.[0].getSourceFile().fileName.includes("kubevirt/spec/") &&
            type.aliasSymbol?.name !== "Partial"
        )
            return [];
        return type
            .getProperties()
            .flatMap((one) => [above + one.name, ...pathsOfType(checker.getTypeOfSymbol(one), `${above}${one.name}.`)]);
    }

    function pathsOfSchema(schema, above = ""): string[] {
        if (schema.items) return pathsOfSchema(schema.items, above);
        return Object.entries(schema.properties ?? {}).flatMap(([key, child]) => [
            above + key,
            ...pathsOfSchema(child, `${above}${key}.`),
        ]);
    }

    it("refuse a misspelt field or value, and let a newer field and exported YAML through", () => {
        const errors = program
            .getSemanticDiagnostics(source)
            .map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, " "));
        assert.equal(errors.length, 2, errors.join("\n"));
        assert.match(errors[0], /"always"/);
        assert.match(errors[1], /buss/);
    });

    for (const [name, file] of Object.entries({
        machine: "virtualmachines.kubevirt.io",
        volume: "datavolumes.cdi.kubevirt.io",
    })) {
        it(`have the fields of ${file}, and no others`, function () {
            const crd = realCrd(file);
            if (!crd) this.skip();
            const checker = program.getTypeChecker();
            const symbol = checker
                .getExportsOfModule(checker.getSymbolAtLocation(source))
                .find((one) => one.name === name);
            const listed = (paths: string[]) =>
                [...new Set(paths)].filter((one) => !KNOWN_DIFFERENCES.test(one)).sort();
            const { spec } = crd.spec.versions.find(({ storage }) => storage).schema.openAPIV3Schema.properties;
            const [ours, theirs] = [listed(pathsOfType(checker.getTypeOfSymbol(symbol))), listed(pathsOfSchema(spec))];
            const only = (these: string[], those: string[]) => these.filter((one) => !those.includes(one));
            assert.deepEqual({ extra: only(ours, theirs), missing: only(theirs, ours) }, { extra: [], missing: [] });
        });
    }
});
