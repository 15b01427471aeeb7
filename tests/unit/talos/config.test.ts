import fc from "fast-check";
import assert from "node:assert/strict";
import { parse, stringify } from "yaml";
import { ConfirmedError } from "../../../providers/util/errors";
import { readConfig, writeDocuments } from "../../../providers/talos/config/documents";
import { patchConfig } from "../../../providers/talos/config/patch";
import { bundle, configFor, secretTexts } from "../../support/talos/fixtures";
import { documentsOf } from "../../support/talos/talosctl";

const generate = (overrides: object) => configFor({ clusterEndpoint: "https://10.0.0.9:6443" }, overrides);
const documents = (overrides: object) => documentsOf(generate(overrides));
const machine = (overrides: object) => documents(overrides)[0].machine;
const ofKind = (kind: string, overrides: object) => documents(overrides).find((one) => one.kind === kind);

const SCHEMATIC = "c".repeat(64);

describe("talos.generateConfig", () => {
    it("takes the installer and Kubernetes from the declared version", () => {
        const { install, kubelet } = machine({ talosVersion: "1.6.6" });
        assert.equal(install.image, "ghcr.io/siderolabs/installer:v1.6.6");
        assert.equal(kubelet.image, "ghcr.io/siderolabs/kubelet:v1.29.2");
        assert.equal(
            machine({ talosVersion: "v1.6.6", schematic: SCHEMATIC, platform: "nocloud", secureBoot: true }).install
                .image,
            `factory.talos.dev/nocloud-installer-secureboot/${SCHEMATIC}:v1.6.6`,
        );
        assert.equal(
            machine({ installerImage: "registry.test/mine:latest" }).install.image,
            "registry.test/mine:latest",
        );
    });

    it("writes contract 1.14's install document, with the factory's installer", () => {
        const install = (installDisk?: unknown) =>
            ofKind("UnattendedInstallConfig", { talosVersion: "v1.14.0", installDisk });
        assert.match(install().installer.image, /^factory\.talos\.dev\/metal-installer\/376567988ad3\w+:v1\.14\.0$/);
        assert.equal(install().provisioning.diskSelector.match, 'disk.dev_path == "/dev/sda"');
        assert.equal(
            install({ size: ">= 1G", type: "nvme", model: 'a"b*' }).provisioning.diskSelector.match,
            'disk.size >= 1073741824u && disk.transport == "nvme" && glob("a\\"b*", disk.model) && ' +
                'disk.transport != "" && !disk.readonly && !disk.cdrom',
        );
    });

    it("puts the host name where each contract wants it", () => {
        assert.equal(machine({ contract: "v1.11", hostname: "w1" }).network.hostname, "w1");
        for (const talosVersion of ["v1.12.6", "v1.13.9", "v1.14.0"]) {
            const { auto, hostname } = ofKind("HostnameConfig", { talosVersion, hostname: "w1" });
            assert.deepEqual([auto, hostname], ["off", "w1"]);
        }
    });

    it("gives a worker no authority's key", () => {
        for (const talosVersion of ["v1.6.6", "v1.14.0"]) {
            const config = generate({ talosVersion });
            for (const { key } of Object.values(bundle.certs))
                assert.ok(!config.includes(key) && !config.includes(atob(key).split("\n")[1]));
        }
    });

    it("generates for a newer Talos once the contract and Kubernetes are given", () => {
        assert.throws(() => generate({ talosVersion: "v1.15.0" }), /newer than this package knows.*Give both/);
        assert.throws(() => generate({ talosVersion: "v1.15.0", kubernetesVersion: "1.38.0" }), /Give both/);
        assert.match(
            generate({ talosVersion: "v1.15.0", contract: "v1.14", kubernetesVersion: "1.38.0" }),
            /:v1\.15\.0/,
        );
    });

    const installer = (image: string) => [{ machine: { install: { image } } }];
    const refusals: [object, RegExp][] = [
        [{ talosVersion: "v1.6" }, /talosVersion: "v1\.6" is not a full version/],
        [{ talosVersion: "v1.2.9" }, /too old/],
        [
            { talosVersion: "v1.6.6", kubernetesVersion: "1.30.0" },
            /v1\.6\.6 runs Kubernetes 1\.24 to 1\.29, not v1\.30\.0/,
        ],
        [{ talosVersion: "v1.6.6", contract: "v1.7" }, /cannot read a config of the newer contract/],
        [
            { patches: installer("ghcr.io/siderolabs/installer:v1.5.0") },
            /patch sets the installer of v1\.5\.0.*is v1\.12\.6/,
        ],
        [{ installerImage: "registry.test/mine:v1.5.0" }, /installerImage is the installer of v1\.5\.0.*is v1\.12\.6/],
        [
            { schematic: SCHEMATIC, patches: installer("ghcr.io/siderolabs/installer:v1.12.6") },
            /but the schematic is c+$/,
        ],
        [{ schematic: SCHEMATIC, installerImage: "registry.test/mine" }, /Give one of them/],
        [{ schematic: "latest" }, /schematic: is not a schematic id/],
        [{ schematic: { customization: { extensions: [] } } }, /schematic.*extensions/],
        [{ patches: ["machine: { network: { hostname: a } }"] }, /Use the hostname argument/],
        [{ patches: ["machine: { kubelet: { image: 'kubelet:v1.20.0' } }"] }, /kubelet's image/],
        [{ installDisk: "sda" }, /installDisk: must be a path/],
        [{ installDisk: {} }, /would match any disk/],
        [{ clusterEndpoint: "10.0.0.9:6443" }, /clusterEndpoint: must be a URL/],
        [{ secrets: "./secrets.yaml" }, /not its path/],
        [{ secrets: undefined }, /secrets: is required/],
        [{ secrets: { ...bundle, trustdinfo: undefined } }, /trustdinfo is missing/],
        [
            {
                secrets: {
                    ...bundle,
                    certs: { ...bundle.certs, os: { ...bundle.certs.os, key: bundle.certs.k8s.key } },
                },
            },
            /does not belong/,
        ],
    ];
    for (const [args, message] of refusals)
        it(`refuses with ${message}`, () => assert.throws(() => generate(args), message));
});

describe("Talos patches and secrets as people save them", () => {
    const patch =
        'machine:\n  nodeLabels:\n    rack: "1.10"\n  files:\n    - content: |\n        a\n        b\n      permissions: 0644\n';
    const savings: Record<string, (text: string) => string> = {
        "a byte-order mark": (text) => `\uFEFF${text}`,
        CRLF: (text) => text.replaceAll("\n", "\r\n"),
        "comments and blank documents": (text) => `# mine\n---\n---\n${text}---\n# nothing\n`,
        "an end marker": (text) => `${text}...\n`,
    };
    for (const [name, save] of Object.entries(savings)) {
        it(`gives the same config with ${name}`, () => {
            const files = (save) => ({ patches: [save(patch)], secrets: save(stringify(bundle)) });
            assert.equal(generate(files(save)), generate(files(String)));
        });
    }

    it("reads scalars by their field", () => {
        const { nodeLabels, files, install } = machine({
            patches: [patch, "machine: { install: { wipe: yes }, nodeLabels: { a: no } }"],
        });
        assert.deepEqual(
            [nodeLabels, files, install.wipe],
            [{ rack: "1.10", a: "no" }, [{ content: "a\nb\n", permissions: 420 }], true],
        );
    });

    it("takes an object, JSON and an empty file", () => {
        const object = parse(patch, { version: "1.1" });
        for (const same of [object, JSON.stringify(object, null, "\t")])
            assert.equal(generate({ patches: ["", same, "# none"] }), generate({ patches: [patch] }));
    });

    const mistakes: [string, RegExp][] = [
        ["machine:\n\tinstall: {}", /line 2/],
        ["machine:\n  type: worker\n  type: init", /line 3.*unique/],
        ["\nmachine:\n  CertSANs: []", /line 3, column 3: machine has no field "CertSANs"\. Write "certSANs"/],
        ["machine:\n  certSANs: a", /line 2.*machine\.certSANs must be a list/],
        ["machine:\n  time:\n    $patch: replace", /line 3.*"delete"/],
        ["machine: {}\n---\ncluster: {}", /line 3.*second main document/],
        ["kind: HostnameConfig", /line 1.*both apiVersion and kind/],
        ["@patch.yaml", /line 1/],
        ["patch.yaml", /A file must be read first/],
        ["- op: remove\n  path: /machine/none", /line 1.*has no \/machine\/none/],
        ["- { op: add, path: /__proto__/a, value: 1 }", /has no \/__proto__/],
        [`a: &a [1]\n${"b".repeat(9).replace(/b/g, (_, n) => `a${n}: &a [${"*a,".repeat(9)}]\n`)}`, /line \d+/],
    ];
    for (const [text, message] of mistakes) {
        it(`refuses ${JSON.stringify(text.slice(0, 40))} with its line`, () =>
            assert.throws(() => generate({ contract: "v1.11", patches: [text] }), message));
    }
});

describe("Talos configs under fuzzing", () => {
    const config = generate({ contract: "v1.11", machineType: "controlplane" });

    function assertOwnErrorOrNone(work: () => unknown) {
        try {
            work();
        } catch (error) {
            assert.ok(error instanceof ConfirmedError, error.stack);
            assert.ok(!secretTexts().some((secret) => error.message.includes(secret)), error.message);
        }
    }

    const noise = fc.constantFrom(
        ..."{}[]:,&*!|>'\"%@#-\n\t ",
        "<<: ",
        "$patch: delete",
        "&a ",
        "*a",
        "? ",
        "---\n",
        "~",
    );
    const damaged = (text: string) =>
        fc
            .array(fc.tuple(fc.nat(text.length), fc.nat(3), noise), { minLength: 1, maxLength: 3 })
            .map((edits) => edits.reduce((all, [at, cut, put]) => all.slice(0, at) + put + all.slice(at + cut), text));

    it("answers damaged patches and secrets with its own error, which holds no key", () => {
        const operations =
            "- { op: move, from: /machine/ca, path: /cluster/ca }\n- { op: add, path: /machine/certSANs/0, value: a }";
        const patch = fc.oneof(damaged(config), damaged(operations));
        fc.assert(
            fc.property(patch, (text) => assertOwnErrorOrNone(() => patchConfig(config, [text]))),
            { numRuns: 100 },
        );
        fc.assert(
            fc.property(damaged(stringify(bundle)), (secrets) => assertOwnErrorOrNone(() => generate({ secrets }))),
        );
    });

    it("reads back any text that it writes", () => {
        const text = fc.oneof(
            fc.string(),
            fc.constantFrom("yes", "0644", "1_0", "0o7", "~", "1e3", "<<", " a\n\n", "0B1", "+1"),
        );
        const property = fc.property(text, text, (key, value) => {
            const written = [{ machine: { nodeLabels: { [key]: value }, kubelet: { extraConfig: { value } } } }];
            assert.deepEqual(readConfig(writeDocuments(written)), written);
        });
        fc.assert(property, { numRuns: 500 });
    });
});
