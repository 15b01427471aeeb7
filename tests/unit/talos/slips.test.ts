import fc from "fast-check";
import assert from "node:assert/strict";
import { configChanges } from "../../../providers/talos/config/changes";
import { inspectConfig } from "../../../providers/talos/config/inspect";
import { patchConfig } from "../../../providers/talos/config/patch";
import { sampleBundle } from "../../../providers/talos/pki/generate";
import { configFor, CONTROL_PLANE, secretTexts } from "../../support/talos/fixtures";

const generate = (overrides: object = {}) => configFor({ clusterEndpoint: "https://192.0.2.1:6443" }, overrides);
const link = (field: string) => `machine:\n  network:\n    interfaces:\n      - interface: eth0\n        ${field}\n`;

describe("a slip in a Talos patch", () => {
    const slips: [string | object, RegExp][] = [
        [link('mtu: "1450"'), /patches\[0\], line 4.*interfaces\.mtu must be a number, without quotes/],
        [link('dhcp: "true"'), /interfaces\.dhcp must be true or false/],
        [{ apiVersion: "v1alpha1", kind: "LinkConfig", name: "eth0", mtu: "1450" }, /LinkConfig\.mtu must be a number/],
        [link("adresses: [192.0.2.2/24]"), /line 5.*interfaces has no field "adresses"/],
        [link("routes: [{ gatway: 192.0.2.1 }]"), /routes has no field "gatway"/],
        ["machine:\n  network:\u00a0{}\n", /line 2: this is a no-break space/],
        ["machine:\n  network:\n    interfaces:\n      - interface:\u00a0eth0\n", /line 4: this is a no-break space/],
        ["apiVersion: v1alpha1\nkind: BondConfg\nname: bond0\n", /no kind "BondConfg"\. Write "BondConfig"/],
    ];
    for (const [patch, message] of slips)
        it(`is refused with ${message}`, () => assert.throws(() => generate({ patches: [patch] }), message));

    it("is not seen in a kind of a newer Talos, or in text of the user's own", () => {
        const labels = { machine: { nodeLabels: { mtu: "1450", note: "à noter:\u00a0oui" } } };
        const config = generate({ patches: ["apiVersion: v1alpha1\nkind: TeleporterConfig\n", labels] });
        assert.match(config, /mtu: "1450"[^]*TeleporterConfig/);
    });
});

describe("the changes between two Talos configs", () => {
    for (const talosVersion of ["v1.6.6", "v1.14.0"]) {
        it(`show no key or token of ${talosVersion}`, () => {
            const versions = { ...CONTROL_PLANE, talosVersion };
            const changes = configChanges(
                generate({ ...versions, secrets: sampleBundle("other") }),
                generate(versions),
            );
            assert.ok(changes.length > 5 && secretTexts().length > 5);
            assert.deepEqual(
                changes.filter(({ isPublic }) => isPublic),
                [],
            );
        });
    }

    it("hide what is free text, and a URL with a login", () => {
        const machine = {
            env: { name: "a" },
            kubelet: { extraArgs: { image: "a" } },
            sysctls: { "net.ipv4.tcp_fastopen_key": "a", "vm.swappiness": "1" },
            registries: { mirrors: { hub: { endpoints: ["https://me:hunter2@mirror.test"] } } },
        };
        const changes = configChanges(generate(), generate({ patches: [{ machine }] }));
        assert.deepEqual(
            changes.filter(({ isPublic }) => isPublic).map(({ path }) => path.at(-1)),
            ["vm.swappiness"],
        );
    });
});

describe("a schematic's kernel arguments in a Talos config", () => {
    it("come first, once, and stay known as the schematic's through patches", () => {
        const args = fc.uniqueArray(fc.string({ minLength: 1, unit: "grapheme" }), { minLength: 1, maxLength: 3 });
        const property = fc.property(args, args, (ofSchematic, own) => {
            const base = generate({
                talosVersion: "v1.6.6",
                schematic: { customization: { extraKernelArgs: ofSchematic } },
            });
            const facts = inspectConfig(patchConfig(base, [{ machine: { install: { extraKernelArgs: own } } }]));
            assert.deepEqual(
                [facts.schematicArgs, facts.kernelArgs],
                [ofSchematic, [...new Set([...ofSchematic, ...own])]],
            );
        });
        fc.assert(property, { numRuns: 20 });
    });

    it("are left to the image where GRUB takes its command line from there", () => {
        const schematic = { customization: { extraKernelArgs: ["quiet"] } };
        const patches = [{ machine: { install: { grubUseUKICmdline: true } } }];
        for (const more of [{}, { contract: "v1.11", patches }])
            assert.doesNotMatch(generate({ schematic, ...more }), /extraKernelArgs/);
    });
});
