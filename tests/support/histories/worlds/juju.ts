/** A model with a database on a machine, a client, their integration and a secret. Simulated. */
import assert from "node:assert/strict";
import { uniqueName } from "../../driver";
import { Wire } from "../../faults/wire";
import { simulated } from "../../juju/controller";
import { Model } from "../../juju/simulator/state";
import { ref } from "../program";
import type { Stated } from "../runner";
import { CANARY, pick, type World } from "../world";

export async function jujuWorld(): Promise<World> {
    const { simulator, operator } = await simulated({
        unchecked: true,
        delays: { consume: 0, register: 0, mirror: 0, die: 0, start: 0 },
    });
    const wire = new Wire();
    const { connection } = await simulator.listen(wire);
    const id = uniqueName("h").replace("-", "-x");
    const live = () => [...simulator.models.values()].find(({ name }) => name === id);
    const foreign = new Set<string>();
    const model = ref("model");
    const application = (name: string, args: object) => ({
        name,
        type: "juju.Application",
        args: { model, name, charm: "client", ...args },
    });
    const ends = (endpoint?: string) => [{ application: ref("db") }, { application: ref("web"), endpoint }];
    const objectOf = ({ token, outputs }: Stated) =>
        `${token} ${outputs.machineId ?? outputs.key ?? outputs.name ?? outputs.operation}`;
    // An application whose model went under it dies for ever.
    const quiet = () => Promise.race([simulator.quiet(), new Promise((resolve) => setTimeout(resolve, 30))]);
    const tried = (request: Promise<unknown>) =>
        request.then(
            () => quiet().then(() => true),
            () => false,
        );

    return {
        config: {
            "juju:addresses": connection.addresses[0],
            "juju:caCert": connection.caCert,
            "juju:username": "admin",
            "juju:password": connection.password,
        },
        wire,
        patience: 10,
        program: [
            { name: "model", type: "juju.Model", args: { name: id, destroyStorage: true } },
            { name: "box", type: "juju.Machine", args: { model } },
            application("db", {
                charm: "postgresql-k8s",
                placement: [ref("box")],
                storage: { data: "1G" },
                destroyStorage: true,
            }),
            application("web", { charm: "hydra", units: 2 }),
            { name: "link", type: "juju.Integration", args: { model, endpoints: ends() } },
        ],
        extras: [
            [application("cache", { units: 1 })],
            [{ name: "token", type: "juju.Secret", args: { model, name: "token", value: { password: CANARY } } }],
            [{ name: "internal", type: "juju.Space", args: { model, name: "internal", cidrs: ["192.0.2.0/24"] } }],
            [{ name: "fast", type: "juju.StoragePool", args: { model, name: "fast", provider: "tmpfs" } }],
            [
                {
                    name: "echo",
                    type: "juju.Action",
                    args: { model, unit: "web/leader", action: "echo", triggers: [ref("web")] },
                },
            ],
        ],
        edits: {
            model: { config: [{ "ftp-proxy": "ftp://a" }] },
            box: { constraints: ["cores=2", "cores=4"] },
            db: { config: [{ workers: 2 }, { workers: 3 }], channel: ["latest/edge"] },
            web: { units: [1, 2, 3], config: [{ workers: 2 }, { workers: 3 }, { unknown: 1 }], trust: [true] },
            cache: { adopt: [true], units: [1, 2] },
            link: { endpoints: [ends("pg-database"), ends()] },
            token: { value: [{ password: `${CANARY}2` }] },
            internal: { cidrs: [[], ["192.0.2.0/24", "198.51.100.0/24"]] },
            fast: { provider: ["rootfs"], attributes: [{ tier: "gold" }] },
            echo: { params: [{ text: "one" }, { text: "two" }] },
        },
        saboteur: { name: "saboteur", type: "juju.Application", args: { model: id, charm: "no-such-charm" } },
        rival: [application("cache", { model: id, units: 3 })],
        outside: [
            async function scale(_, choice) {
                const name = pick(["web", "web", "db"], choice);
                const added =
                    live() &&
                    (await tried(
                        operator.call(live().uuid, "Application.AddUnits", { application: name, "num-units": 2 }),
                    ));
                return added ? { story: `add two units to ${name}` } : undefined;
            },
            async function takeName() {
                if (!live() || !(await tried(operator.deploy(live().uuid, "cache", "client", 3)))) return undefined;
                foreign.add(live().applications.get("cache").token);
                return {
                    story: "deploy cache with three units",
                    remedy: [/already exists|adopt/i, () => tried(operator.removeApplication(live().uuid, "cache"))],
                };
            },
            async function unrelate() {
                return live() && (await tried(operator.removeRelation(live().uuid, "db", "web")))
                    ? { story: "remove the relation" }
                    : undefined;
            },
        ],

        objectOf,
        adoption: ({ token, outputs }) =>
            token === "juju:Action"
                ? undefined
                : {
                      adopt: true,
                      ...(token === "juju:Machine"
                          ? { machineId: outputs.machineId }
                          : token !== "juju:Integration" && { name: outputs.name }),
                  },
        async holdings() {
            await quiet();
            const { applications, machines, relations, uuid } = live() ?? new Model("", "", "", "", "iaas");
            const inModel = `juju:Model ${id}`;
            const units = [...applications.values()].flatMap(({ name, token, units, revision }) =>
                [...units.keys()].map((unit) => ({
                    mark: `unit ${unit} of ${token}`,
                    within: [`juju:Application ${name}`, inModel],
                    foreign: foreign.has(token) ? String(revision) : undefined,
                })),
            );
            const hostedOn = (id: string) =>
                [...applications.values()]
                    .filter(({ units }) => [...units.values()].some(({ machine }) => machine === id))
                    .map(({ name }) => name);
            const links = [...relations].map(({ id, endpoints }) => ({
                mark: `relation ${id} in ${uuid}`,
                within: [
                    `juju:Integration ${endpoints
                        .map((end) => `${end.application}:${end.name}`)
                        .sort()
                        .join(" ")}`,
                    ...endpoints.map((end) => `juju:Application ${end.application}`),
                    inModel,
                ],
            }));
            return [
                ...units,
                ...links,
                // Juju removes a machine with its last unit.
                ...[...machines]
                    .filter(([, { isRequested }]) => isRequested)
                    .map(([key]) => ({
                        mark: `machine ${key} in ${uuid}`,
                        within: [
                            `juju:Machine ${key}`,
                            ...hostedOn(key).map((name) => `juju:Application ${name}`),
                            inModel,
                        ],
                    })),
            ];
        },
        consented({ mark, within }, { program, before, refreshed, deleted }) {
            if (deleted.includes(within.at(-1))) return true;
            const stated = before.findLast((one) => objectOf(one) === within[0]);
            const declared = program.find(({ args }) => args.name === stated?.outputs.name);
            if (!mark.startsWith("unit") || !stated || !declared || declared.options?.ignoreChanges) return undefined;
            const { unsettled } = stated.outputs.__confirmed;
            // Fewer units than the diff showed there to be, or a move that was agreed to.
            const { units = 1, allowDataLoss } = declared.args as { units?: number; allowDataLoss?: boolean };
            const keepsOne =
                live()?.applications.get(stated.outputs.name)?.units.has(`${stated.outputs.name}/0`) ||
                !mark.includes("/0 ");
            return (
                allowDataLoss || (keepsOne && (refreshed || !!unsettled || units < stated.outputs.units)) || undefined
            );
        },
        async verify({ token, outputs }, declaration) {
            await quiet();
            const { applications, machines, relations, operations, pools, subnets } = live();
            if (token === "juju:Action") assert.equal(operations.get(outputs.operation).status, "completed");
            if (token === "juju:StoragePool") assert.equal(pools.get(outputs.name).provider, outputs.provider);
            if (token === "juju:Space")
                assert.deepEqual(
                    subnets.filter(({ space }) => space === outputs.name).map(({ cidr }) => cidr),
                    outputs.cidrs,
                );
            if (token === "juju:Machine") assert.ok(machines.has(outputs.machineId), "the machine is missing");
            if (token === "juju:Integration") assert.equal(relations.size, 1);
            if (token !== "juju:Application") return;
            const { units, config } = applications.get(outputs.name);
            assert.deepEqual(config, { ...config, ...(declaration.args.config as object) });
            if (!declaration.options?.ignoreChanges)
                assert.ok(units.size >= ((declaration.args.units as number) ?? 1), "units are missing");
        },
        dispose: async () => simulator.stop(),
    };
}
