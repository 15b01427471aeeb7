import assert from "node:assert/strict";
import { hasAgents } from "../controller";
import { doing, type Kinds } from "./kind";

export const workloads: Kinds = {
    async Model({ operator, name }) {
        const own = async () => (await operator.models()).filter((model) => model.name.startsWith(name));
        return {
            args: { config: { "ftp-proxy": "ftp://one" }, constraints: "cores=2", annotations: { team: "red" } },
            update: {
                config: { "automatically-retry-hooks": "false" },
                constraints: "mem=1G",
                annotations: { tier: "gold" },
            },
            replace: { name: `${name}-b`, allowDataLoss: true },
            instances: async () => (await own()).map(({ uuid }) => uuid),
            async verify(args, { uuid }) {
                const { config } = await operator.call(uuid, "ModelConfig.ModelGet");
                assert.equal(config.name.value, args.name ?? name);
                assert.equal(config["ftp-proxy"].value, args.config["ftp-proxy"] ?? "");
                assert.equal(config["automatically-retry-hooks"].value, !args.config["automatically-retry-hooks"]);
                const { constraints } = await operator.call(uuid, "ModelConfig.GetModelConstraints");
                assert.deepEqual(constraints, args.constraints === "cores=2" ? { cores: 2 } : { mem: 1024 });
                const { results } = await operator.call(uuid, "Annotations.Get", {
                    entities: [{ tag: `model-${uuid}` }],
                });
                assert.deepEqual(results[0].annotations, args.annotations);
            },
            drift: ({ uuid }) =>
                operator.call(uuid, "ModelConfig.ModelSet", { config: { "ftp-proxy": "ftp://other" } }),
            vanish: ({ uuid }) => operator.destroyModel(uuid),
            byHand: doing(() => operator.addModel(name)),
        };
    },

    async Application({ operator, name, addModel }) {
        const model = await addModel(name);
        return {
            args: { model, charm: "client", config: { workers: 2 } },
            update: { config: { greeting: "hi" }, units: 2, trust: true, expose: true, channel: "latest/edge" },
            replace: { charm: "server" },
            instances: async () =>
                Object.entries<{ charm: string }>((await operator.status(model)).applications).map(
                    ([key, { charm }]) => key + charm.replace(/-\d+$/, ""),
                ),
            async verify(args) {
                const status = (await operator.status(model)).applications[name];
                const settings = await operator.call(model, "Application.Get", { application: name });
                assert.deepEqual(
                    [
                        settings.charm,
                        status["charm-rev"],
                        Object.keys(status.units).length,
                        status.exposed,
                        settings["application-config"].trust.value,
                    ],
                    [args.charm, args.channel ? 13 : 10, args.units ?? 1, args.expose ?? false, args.trust ?? false],
                );
                assert.deepEqual(
                    [settings.config.workers.value, settings.config.greeting.value],
                    [args.config.workers ?? 1, args.config.greeting ?? "hello"],
                );
            },
            drift: () =>
                operator.call(model, "Application.SetConfigs", {
                    Args: [{ application: name, config: { workers: "7" } }],
                }),
            vanish: () => operator.removeApplication(model, name),
            byHand: doing(() => operator.deploy(model, name, "client")),
        };
    },

    async Ready({ operator, name, addModel }) {
        const model = await addModel(name);
        await operator.deploy(model, "server");
        return {
            args: { model, applications: ["server"], settleTime: "0" },
            update: { statuses: ["active", "blocked"] },
            survivesDelete: true,
            instances: async () => ["server"],
            verify: async () =>
                assert.equal(
                    (await operator.status(model)).applications.server.units["server/0"]["workload-status"].status,
                    "active",
                ),
        };
    },

    async Action({ operator, name, addModel }) {
        const model = await addModel(name);
        await operator.deploy(model, "client");
        const runs = async () =>
            (await operator.call(model, "Action.ListOperations", { actions: ["echo"] })).results?.sort((one, other) =>
                one.operation.localeCompare(other.operation),
            ) ?? [];
        return {
            args: { model, unit: "client/leader", action: "echo", params: { text: "first-result" } },
            replace: { params: { text: "second-result" } },
            survivesDelete: true,
            secrets: ["first-result", "second-result"],
            // One run for each text: more would be a run too many.
            async instances() {
                const all = await runs();
                const textOf = (run) => run.actions[0].action.parameters.text;
                return all.filter((run) => textOf(run) === textOf(all.at(-1))).map(({ operation }) => operation);
            },
            verify: async (args, { results }) => assert.equal(results.text, args.params.text),
        };
    },

    async Machine({ operator, name, addModel }) {
        const model = await addModel(name);
        return {
            args: { model, base: "ubuntu@24.04", waitForStart: hasAgents, annotations: { rack: "a" } },
            update: { annotations: { row: "7" } },
            drift: ({ machineId }) =>
                operator.call(model, "Annotations.Set", {
                    annotations: [{ entity: `machine-${machineId}`, annotations: { rack: "b" } }],
                }),
            replace: { base: "ubuntu@22.04" },
            instances: async () => Object.keys((await operator.status(model)).machines),
            async verify(args, { machineId }) {
                const machine = (await operator.status(model)).machines[machineId];
                assert.ok(machine.base.channel.startsWith(args.base.split("@")[1]));
                assert.equal(machine["agent-status"].status, hasAgents ? "started" : "pending");
                const { results } = await operator.call(model, "Annotations.Get", {
                    entities: [{ tag: `machine-${machineId}` }],
                });
                assert.deepEqual(results[0].annotations, args.annotations);
            },
            vanish: ({ machineId }) =>
                operator.call(model, "MachineManager.DestroyMachineWithParams", {
                    "machine-tags": [`machine-${machineId}`],
                }),
            adoption: async () => ({ machineId: Object.keys((await operator.status(model)).machines)[0] }),
            async byHand() {
                const { machines } = await operator.call(model, "MachineManager.AddMachines", {
                    params: [{ jobs: ["JobHostUnits"], base: { name: "ubuntu", channel: "24.04" } }],
                });
                return { machineId: machines[0].machine };
            },
        };
    },
};
