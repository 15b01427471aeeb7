/** Workers that are reset when their resource is deleted. Simulated. */
import assert from "node:assert/strict";
import { until } from "../../processes";
import { bundle, configFor, label, startSite } from "../../talos/fixtures";
import { parseConfig } from "../../talos/simulator/config";
import type { SimulatedNode } from "../../talos/simulator/node";
import { CANARY, pick, type World } from "../world";

export async function talosWorld(): Promise<World> {
    const site = await startSite(3, { delay: 0, bootsFrom: "disk", version: "v1.11.6" });
    const [one, two, three] = site.nodes;
    const config = (talosVersion: string, value: string) =>
        `${configFor(site, { talosVersion, contract: "v1.11", kubernetesVersion: "v1.34.1", ...label(value) })}# ${CANARY}\n`;
    const [first, ...others] = [config("v1.11.6", "a"), config("v1.11.6", "b"), config("v1.12.6", "a")];
    const node = (name: string, { address }) => ({
        name,
        type: "talos.MachineConfig",
        args: { node: address, secrets: bundle, config: first, onDelete: "reset" },
    });
    const edits = {
        config: others,
        onDelete: ["leave", "reset"],
        applyMode: ["reboot", "auto"],
        allowDowngrade: [true],
    };
    const isUp = (machine: SimulatedNode) => machine.stage === "running" && !!machine.started && !machine.isInSequence;
    const settle = () =>
        until("the nodes to settle", () =>
            site.nodes.every((machine) => isUp(machine) || (machine.stage === "maintenance" && !machine.saved)),
        );
    return {
        config: {},
        wire: site.wire,
        program: [node("one", one), node("two", two)],
        extras: [[node("three", three)]],
        edits: { one: edits, two: edits },
        saboteur: { name: "saboteur", type: "talos.Bootstrap", args: { node: one.address, secrets: bundle } },
        outside: [
            async function configure(_, choice) {
                const machine = pick([one, two], choice);
                if (!isUp(machine)) return undefined;
                machine.setActive(
                    (machine.saved = parseConfig(machine.saved.text.replace(/changed: \w+/, "changed: hand"))),
                );
                return { story: `edit the config of ${machine.host}` };
            },
            async function upgrade(_, choice) {
                const machine = pick([one, two], choice);
                if (!isUp(machine)) return undefined;
                const { image } = machine;
                machine.image = { version: "v1.12.6" };
                return { story: `upgrade ${machine.host}`, remedy: [/downgrade/, async () => (machine.image = image)] };
            },
        ],

        objectOf: ({ outputs }) => outputs.node,
        adoption: () => ({}),
        async holdings() {
            await settle();
            return site.nodes
                .filter(({ data }) => data)
                .map(({ data, address }) => ({ mark: data, within: [address] }));
        },
        async verify({ outputs }, declaration) {
            assert.equal(
                site.nodes.find(({ address }) => address === outputs.node).active?.text,
                declaration.args.config,
            );
        },
        dispose: async () => site.stop(),
    };
}
