/** Whatever the generators of histories can make, `import` reads back to a program that adopts it with no diff. */
import fc from "fast-check";
import assert from "node:assert/strict";
import { generateConfig } from "../../providers/talos/config/generate";
import { listCluster } from "../../providers/talos/inventory/cluster";
import { list } from "../../sdk/inventory";
import { EDITS } from "../support/histories/edits";
import { InProcessEngine } from "../support/histories/in-process-engine";
import { sourceOf } from "../support/histories/program";
import { historyFor } from "../support/histories/steps";
import { jujuWorld } from "../support/histories/worlds/juju";
import { kubevirtWorld } from "../support/histories/worlds/kubevirt";
import { libvirtWorld } from "../support/histories/worlds/libvirt";
import { adoptAll } from "../support/imported";
import { SEED } from "../support/seed";
import { bundle } from "../support/talos/fixtures";

const COUNT = Number(process.env.IMPORTS ?? 2);

const SYSTEMS = {
    libvirt: [libvirtWorld, () => []],
    juju: [jujuWorld, (resources) => [resources[0].id]],
    kubevirt: [kubevirtWorld, () => ["default"]],
} as const;

describe("import of generated programs", function () {
    this.timeout(300_000);

    for (const [system, [makeWorld, scopeOf]] of Object.entries(SYSTEMS)) {
        for (let at = 0; at < COUNT; at++) {
            it(`#${at} of SEED=${SEED} on ${system} is adopted with no diff`, async () => {
                const [world, engine] = [await makeWorld(), new InProcessEngine()];
                const { config, patience } = world;
                const run = (command, program) => engine.run(sourceOf(program), config, { command, patience });
                try {
                    // Some edits are meant to fail. Then half as many are tried, from nothing.
                    for (let steps = historyFor(`${SEED} import ${at}`); ; steps = steps.slice(0, steps.length / 2)) {
                        const program = structuredClone(world.program);
                        for (const { choices } of steps)
                            EDITS[choices[0] % 4 ? "set" : "add"](program, world, [], choices);
                        const made = await run("up", program);
                        if (made.ok) break;
                        assert.ok(steps.length > 0, made.output);
                        const cleared = await run("destroy", program);
                        assert.ok(cleared.ok, cleared.output);
                    }
                    const listing = await list(system as "juju", scopeOf(engine.resources()), { config });
                    assert.deepEqual(
                        listing.notes.filter((note) => note.includes("left out")),
                        [],
                    );
                    assert.ok(listing.resources.length >= 2);
                    await adoptAll(listing, config);
                } finally {
                    await world.dispose();
                }
            });
        }
    }

    it("finds patches that give any generated Talos config exactly", () => {
        const word = fc.constantFrom("a", "yes", "0644", "1.0", "", "x: y");
        const patch = fc.oneof(
            fc.dictionary(fc.constantFrom("a", "b.c/d"), word).map((sysctls) => ({ machine: { sysctls } })),
            fc.array(fc.domain(), { maxLength: 2 }).map((certSANs) => ({ machine: { certSANs } })),
            fc.constant({ machine: { features: { $patch: "delete" } } }),
            fc.constant({ machine: { features: { diskQuotaSupport: false } } }),
            fc.constant({ apiVersion: "v1alpha1", kind: "KmsgLogConfig", name: "log", url: "tcp://10.0.0.1:1" }),
        );
        const args = fc.record({
            contract: fc.integer({ min: 6, max: 14 }).map((minor) => `v1.${minor}`),
            hostname: fc.constantFrom(undefined, "cp"),
            installDisk: fc.constantFrom("/dev/sda", "/dev/vda", { size: ">= 10GB" }),
            platform: fc.constantFrom(undefined, "nocloud"),
            patches: fc.array(patch, { maxLength: 3 }),
        });
        const cluster = {
            clusterName: "c",
            clusterEndpoint: "https://10.0.0.9:6443",
            secrets: bundle,
            talosVersion: "v1.14.0",
        };
        const property = fc.property(args, (given) => {
            const found = ["controlplane", "worker"].map((machineType, at) => {
                const config = generateConfig({ ...cluster, ...given, machineType });
                return { node: `10.0.0.${at}`, version: "v1.14.0", schematic: undefined, config };
            });
            assert.deepEqual(listCluster(found).notes, []);
        });
        fc.assert(property, { numRuns: 5 * COUNT });
    });
});
