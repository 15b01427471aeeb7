import assert from "node:assert/strict";
import fc from "fast-check";
import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { patchConfig } from "../../../providers/talos/config/patch";
import { generateBundle } from "../../../providers/talos/pki/generate";
import { valuesAt } from "../../../providers/util/values";
import { sharedData } from "../../support/paths";
import { bundle, configFor } from "../../support/talos/fixtures";
import { documentsOf, fileOf, talosctl } from "../../support/talos/talosctl";

const site = { clusterEndpoint: "https://10.0.0.9:8443" };
const ROLES = ["controlplane", "worker"];

const validate = async (config: string) => talosctl("validate", "--strict", "-m", "metal", "-c", await fileOf(config));

describe("generateConfig beside talosctl", () => {
    let secrets: string;
    before(async () => (secrets = writeDocuments([await generateBundle("v1.12")])));

    async function theirs(secrets: string, role: string, talosVersion: string, kubernetes: string) {
        return talosctl(
            ...["gen", "config", "test", site.clusterEndpoint, "--with-secrets", await fileOf(secrets), "-t", role],
            ...["--with-docs=false", "--with-examples=false", "-o", "-", "--talos-version", talosVersion],
            // The two that talosctl takes from its own version.
            ...["--install-image", `ghcr.io/siderolabs/installer:${talosVersion}`, "--kubernetes-version", kubernetes],
        );
    }

    const kubernetes = ["26.0", "27.1", "28.0", "29.0", "30.0", "31.1", "32.0", "33.0", "34.0", "35.0"];
    kubernetes.forEach((version, at) => {
        const talosVersion = `v1.${at + 3}.0`;
        it(`gives talosctl's config for ${talosVersion} in both roles, and valid ones`, async () => {
            for (const machineType of ROLES) {
                const ours = configFor(site, { secrets, machineType, talosVersion });
                const expected = await theirs(secrets, machineType, talosVersion, `1.${version}`);
                assert.deepEqual(documentsOf(ours), documentsOf(expected));
                await validate(ours);
            }
            const installDisk = { size: ">= 10GiB", type: "ssd", model: "WDC*" };
            await validate(configFor(site, { secrets, talosVersion, hostname: "no", installDisk }));
        });
    });

    it("takes the secrets that talosctl makes", async () => {
        const file = await fileOf("");
        await talosctl("gen", "secrets", "--talos-version", "v1.6", "--force", "-o", file);
        const secrets = readFileSync(file, "utf8");
        const ours = configFor(site, { secrets, machineType: "controlplane", talosVersion: "v1.6.6" });
        assert.deepEqual(documentsOf(ours), documentsOf(await theirs(secrets, "controlplane", "v1.6.6", "1.29.2")));
    });

    for (const contract of ["v1.13", "v1.14"]) {
        it(`gives Talos's own reference configs for ${contract}`, function () {
            const folder = sharedData(`talos/generated/${contract}`);
            if (!folder) this.skip();
            for (const machineType of ROLES) {
                const reference = readFileSync(`${folder}/base-${machineType}.yaml`, "utf8")
                    .replace(/<([\w.]+)(, base64-decoded)?>/g, (_, path, decoded) => {
                        const [value] = valuesAt(bundle, path) as string[];
                        return JSON.stringify(decoded ? atob(value) : value);
                    })
                    .replaceAll("v1.28.0", "v1.35.0");
                const args = {
                    clusterName: "base",
                    machineType,
                    talosVersion: `${contract}.0`,
                    kubernetesVersion: "1.35.0",
                };
                const ours = documentsOf(configFor({ clusterEndpoint: "https://base:6443" }, args));
                // The references were made with no install disk or image.
                delete ours[0].machine.install?.disk;
                delete ours[0].machine.install?.image;
                const rest = ours.filter(({ kind }) => kind !== "UnattendedInstallConfig");
                assert.deepEqual(rest, documentsOf(reference));
            }
        });
    }
});

describe("patchConfig beside talosctl", () => {
    const classic = configFor(site, { machineType: "controlplane", talosVersion: "v1.11.6" });
    const multiple = configFor(site, { machineType: "controlplane" });

    async function patchedByTalosctl(config: string, patches: string[]) {
        const files = await Promise.all(patches.map(fileOf));
        return talosctl("machineconfig", "patch", await fileOf(config), ...files.flatMap((file) => ["-p", `@${file}`]));
    }

    /** talosctl writes out some fields that were left out, so both results are written by it. */
    async function assertSame(config: string, patches: string[]) {
        const rewritten = async (text: string) => documentsOf(await patchedByTalosctl(text, ["debug: false\n"]));
        const expected = await rewritten(await patchedByTalosctl(config, patches));
        assert.deepEqual(await rewritten(patchConfig(config, patches)), expected);
    }

    const rule = "apiVersion: v1alpha1\nkind: NetworkRuleConfig\nname: web\n";
    const service = "apiVersion: v1alpha1\nkind: ExtensionServiceConfig\nname: nut\n";
    const eth0 =
        "machine: { network: { interfaces: [{ interface: eth0, dhcp: yes, vlans: [{ vlanId: 5, mtu: 1400 }] }] } }";
    const cases: Record<string, string[]> = {
        scalars: [
            `machine:
              nodeLabels: { a: 1.10, b: yes, c: 0644, d: true, e: 1e3, f: 2001-01-01, g: "", h: ~, i: 12:30 }
              install: { wipe: yes, extraKernelArgs: [1.10, on, 0x10, 5] }
              files: [{ path: /var/a, op: create, content: 010, permissions: 0644 }, { path: /var/b, op: create, content: x, permissions: 0o600 }]
              kubelet: { extraConfig: { a: yes, b: 1.10, c: 0644, d: 1_000, e: 18446744073709551615, f: null } }`,
        ],
        "empty values": [
            'machine: { install: { disk: "", image: null }, features: { kubePrism: { enabled: false, port: 0 } } }',
        ],
        "anchors and merge keys": ["machine: { sysctls: &s { a: 1 }, sysfs: { <<: *s, b: 2 } }"],
        "lists that replace": [
            "cluster: { network: { podSubnets: [10.1.0.0/16] }, apiServer: { auditPolicy: { kind: Policy, rules: [] } } }",
            `${rule}portSelector: { ports: [80], protocol: tcp }\ningress: [{ subnet: 10.0.0.0/8 }]`,
            `${rule}portSelector: { ports: [443, 500-600] }\ningress: [{ subnet: 10.1.0.0/16 }]`,
        ],
        "lists with keys": [
            eth0,
            "machine: { network: { interfaces: [{ interface: eth0, vlans: [{ vlanId: 5, dhcp: true }, { vlanId: 6 }] }, { deviceSelector: { driver: e1000 } }] } }",
            "machine: { network: { interfaces: [{ deviceSelector: { driver: e1000 }, mtu: 9000 }] } }",
            "cluster: { apiServer: { admissionControl: [{ name: PodSecurity, configuration: { exemptions: { namespaces: [a] } } }] } }",
            `${service}configFiles: [{ mountPath: /a, content: one }]`,
            `${service}configFiles: [{ mountPath: /a, content: two }, { mountPath: /b, content: three }]`,
        ],
        deletions: [
            eth0,
            "machine: { network: { interfaces: [{ interface: eth0, $patch: delete }] }, time: { $patch: delete } }",
            "machine: { nodeLabels: { node.kubernetes.io/exclude-from-external-load-balancers: { $patch: delete } } }",
            "cluster: { apiServer: { admissionControl: { $patch: delete } } }\n---\napiVersion: v1alpha1\nkind: HostnameConfig\n$patch: delete",
        ],
    };
    for (const [name, patches] of Object.entries(cases)) it(`agrees on ${name}`, () => assertSame(multiple, patches));

    it("agrees on JSON 6902", () =>
        assertSame(classic, [
            `[{"op": "add", "path": "/machine/certSANs/-", "value": "a"}, {"op": "remove", "path": "/cluster/proxy"}]`,
            `- { op: replace, path: /machine/install/disk, value: /dev/vda }
- { op: replace, path: /machine/network/hostname, value: new }
- { op: test, path: /machine/type, value: controlplane }
- { op: copy, from: /machine/certSANs/0, path: /cluster/apiServer/certSANs/0 }
- { op: move, from: /machine/nodeLabels, path: /machine/nodeAnnotations }
- { op: add, path: /machine/nodeAnnotations/a~1b, value: c }`,
        ]));

    it("refuses what talosctl refuses", async () => {
        for (const patch of [
            '[{"op": "add", "path": "/machine/certSANs/-", "value": "a"}]',
            "machine: { nodeLabels: { absent: { $patch: delete } } }",
            "machine: { network: { interfaces: [{ interface: eth9, $patch: delete }] } }",
            "machine: { instal: { disk: /dev/vda } }",
            "machine: { certSANs: one }",
        ]) {
            await assert.rejects(patchedByTalosctl(multiple, [patch]));
            assert.throws(() => patchConfig(multiple, [patch]), /^Error: patches\[0\], line 1/);
        }
    });

    it("agrees on generated patches @long", async () => {
        const word = fc.constantFrom("a", "b", "1.10", "yes", "0644", "x: y", "two\nlines", "é #", "");
        const some = (fields) => fc.record(fields, { requiredKeys: [] });
        const list = (item) => fc.array(item, { maxLength: 2 });
        const texts = fc.dictionary(fc.constantFrom("a", "b", "c"), word, { noNullPrototype: true });
        const subnets = fc.array(fc.constantFrom("10.1.0.0/16", "10.2.0.0/16"), { minLength: 1, maxLength: 2 });
        const device = fc.record({
            interface: fc.constantFrom("eth0", "eth1"),
            mtu: fc.constantFrom(0, 1400, 9000),
            dhcp: fc.boolean(),
            addresses: subnets,
            vlans: list(fc.record({ vlanId: fc.constantFrom(5, 6), addresses: subnets })),
        });
        const patch = fc.record({
            machine: some({
                certSANs: list(word),
                sysctls: texts,
                nodeLabels: texts,
                install: some({ disk: word, wipe: fc.boolean(), extraKernelArgs: list(word) }),
                kubelet: some({ extraArgs: texts, extraConfig: some({ maxPods: fc.nat(3), nested: texts }) }),
                network: some({ interfaces: list(device), nameservers: list(word) }),
            }),
            cluster: some({ network: some({ podSubnets: subnets }), proxy: some({ disabled: fc.boolean() }) }),
        });
        const patches = fc.array(patch, { minLength: 3, maxLength: 6 });
        const property = fc.asyncProperty(patches, (all) =>
            assertSame(
                multiple,
                all.map((one) => stringify(one)),
            ),
        );
        await fc.assert(property, { numRuns: 15, endOnFailure: true });
    });
});
