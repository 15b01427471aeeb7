/** Where Juju's versions differ, from each other or from what one would expect. */
import assert from "node:assert/strict";
import { application } from "../../../providers/juju/resources/application";
import { consumedOffer } from "../../../providers/juju/resources/consumed-offer";
import { integration } from "../../../providers/juju/resources/integration";
import { machine } from "../../../providers/juju/resources/machine";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { offer } from "../../../providers/juju/resources/offer";
import { offerAccess } from "../../../providers/juju/resources/offer-access";
import { secret } from "../../../providers/juju/resources/secret";
import { sshKey } from "../../../providers/juju/resources/ssh-key";
import { user } from "../../../providers/juju/resources/user";
import { hurried } from "../../support/clocks";
import { Driver, uniqueName } from "../../support/driver";
import { stackWith } from "../../support/histories/story";
import { simulated } from "../../support/juju/controller";
import { publicKey } from "../../support/juju/kinds/accounts";
import { setStage } from "../../support/juju/report";
import { stackConfig } from "../../support/juju/scale";
import { itWithAgents, onEachVersion, onTheSimulator } from "../../support/juju/suites";
import { until } from "../../support/processes";

describe("Juju's ways", () => {
    onEachVersion(({ isJuju4, stage }) => {
        async function web(args: object) {
            const set = await stage();
            const { connection, operator, model } = set;
            const resource = new Driver(application, { name: "web" });
            const all = { connection, model, charm: "server", units: 0, ...args };
            await resource.up(all);
            const entities = [{ tag: "application-web" }];
            return {
                ...set,
                resource,
                args: all,
                live: async () => (await operator.status(model)).applications.web,
                async liveResource(name: string) {
                    const { results } = await operator.call(model, "Resources.ListResources", { entities });
                    return results[0].resources.find((one) => one.name === name);
                },
            };
        }

        /** An offer in one model, and an application that can use it in another. */
        async function offered() {
            const [source, { model }] = [await stage(), await stage()];
            const { operator } = source;
            await operator.deploy(source.model, "server", "server", 0);
            await operator.deploy(model, "client", "client", 0);
            await operator.offer(source.model, "db", "server", "port0");
            const url = `admin/${source.name}.db`;
            return {
                ...source,
                source: source.model,
                model,
                url,
                endpoints: [{ application: "client" }, { offer: url }],
            };
        }

        async function loginOf({ operator, connection }) {
            const username = uniqueName("ana");
            await operator.addUser(username, "anas-password");
            return { ...connection, username, password: "anas-password" };
        }

        it("makes a secret, also for a user who may write but not read it", async () => {
            const set = await stage();
            const ana = await loginOf(set);
            await set.operator.grant(set.model, ana.username, "write");
            for (const connection of [set.connection, ana]) {
                const [resource, args] = [new Driver(secret), { connection, model: set.model }];
                await resource.up({ ...args, value: { zebra: "first", ant: "first" } });
                await resource.up({ ...args, value: { zebra: "second" } });
                await resource.refresh();
                assert.deepEqual([resource.outputs.revision, resource.unsettled], [2, undefined]);
            }
        });

        it("adds and removes an SSH key", async () => {
            const { connection, model } = await stage();
            const keys = [new Driver(sshKey), new Driver(sshKey)];
            for (const key of keys) await key.up({ connection, model, publicKey: publicKey() });
            const { id } = keys[0].state;
            await keys[0].destroy();
            assert.equal(await keys[0].get(id, { connection }), undefined);
        });

        it("confirms an image, and sends it again with new credentials", async () => {
            const { resource, args, liveResource } = await web({
                charm: "container",
                resources: { image: "example.invalid/team/web:1" },
            });
            const fingerprints = [(await liveResource("image")).fingerprint];
            for (const registry of ["example.invalid/te", "example.invalid/team"]) {
                await resource.up({
                    ...args,
                    registryCredentials: { [registry]: { username: "ana", password: "a<b&c-secret" } },
                });
                fingerprints.push((await liveResource("image")).fingerprint);
            }
            assert.deepEqual(
                fingerprints.map((one) => one === fingerprints[0]),
                [true, true, false],
            );
        });

        it("takes a charm as bundles spell it, a revision as Terraform does, and a float", async () => {
            const config = { ratio: 1.5, workers: 2, greeting: 3, debug: true };
            const { operator, model, resource, args, liveResource } = await web({
                charm: "ch:server",
                resources: { image: "2" },
                config,
            });
            const { origin, revision } = await liveResource("image");
            const live = (await operator.call(model, "Application.Get", { application: "web" })).config;
            assert.deepEqual([origin, revision, live.ratio.value, live.greeting.value], ["store", 2, 1.5, "3"]);
            assert.equal(await resource.preview({ ...args, charm: "server" }), "same");
        });

        itWithAgents("changes an application's base", async () => {
            const { resource, args, live } = await web({ base: "ubuntu@22.04" });
            await resource.up({ ...args, base: "ubuntu@24.04" });
            assert.match((await live()).base.channel, /^24\.04/);
        });

        it("gives all that can be declared of an application", async () => {
            const declared = {
                config: { workers: 2 },
                trust: true,
                expose: { port0: { cidrs: ["10.0.0.0/8"], spaces: [] } },
                constraints: "arch=amd64 cores=2",
                resources: { bundle: 2, image: 1 },
            };
            const { connection, model, resource } = await web(declared);
            const found = await resource.get(`${model}:web`, { connection });
            assert.deepEqual(found, { ...found, ...declared, bindings: {}, placement: [] });
            const { charm, channel, revision, base, units, storage } = found;
            const exactly = { ...declared, charm, channel, revision, base, units, storage, adopt: "exact" };
            assert.equal(
                await new Driver(application, { name: "web" }).up({ connection, model, ...exactly }),
                "create",
            );
        });

        itWithAgents("does not replace an application at the cost of the machine that it is to run on", async () => {
            const { connection, operator, model } = await stage();
            const stack = await stackWith(stackConfig(connection));
            const program = (
                charm: string,
                more = "",
            ) => `const model = "${model}", box = new juju.Machine("box", { model });
                new juju.Application("web", { model, charm: "${charm}", placement: [box], ${more} });`;
            const machines = async () => Object.keys((await operator.status(model)).machines);
            await stack.up(program("client"));
            await stack.refuses(/and machine "0", which Juju removes with its last unit/, program("hydra"));
            assert.deepEqual(await machines(), ["0"]);
            await stack.refuses(/machine 0 is gone.*--refresh/, program("hydra", "allowDataLoss: true"));
            await until("the machine to go", async () => (await machines()).length === 0);
            await stack.up(undefined, { refresh: true });
            const { units } = (await operator.status(model)).applications.web;
            assert.deepEqual(
                Object.values<{ machine: string }>(units).map((unit) => unit.machine),
                ["1"],
            );
        });

        itWithAgents("does not delete an application at the cost of a machine that the program keeps", async () => {
            const { connection, operator, model } = await stage();
            const stack = await stackWith(stackConfig(connection));
            const box = `const box = new juju.Machine("box", { model: "${model}" });`;
            const machines = async () => Object.keys((await operator.status(model)).machines);
            await stack.up(
                `${box} new juju.Application("web", { model: "${model}", charm: "client", placement: [box] });`,
            );
            await stack.refuses(/and machine "0", which Juju removes with its last unit\. Keep it, or remove/, box);
            assert.deepEqual(await machines(), ["0"]);
            await stack.up("");
            assert.deepEqual(await machines(), []);
        });

        it("does not wait for connections that an admin of the offer is not shown", async () => {
            const set = await offered();
            const { operator, model, url, endpoints } = set;
            const connection = await loginOf(set);
            await Promise.all([
                operator.grant(model, connection.username, "write"),
                operator.grantOffer(url, connection.username, "admin"),
            ]);
            const resource = new Driver(integration, { timeouts: { create: 30_000 } });
            await resource.up({ connection, model, endpoints, settleTime: "0" });
            assert.equal(/cannot be checked/.test(resource.printed.join()), isJuju4);
        });

        it("lets everyone consume an offer, and takes that back", async () => {
            const { connection, operator, url } = await offered();
            const resource = new Driver(offerAccess, { timeouts: { create: 20_000 } });
            const args = { connection, offer: url, user: "everyone@external", access: "consume" };
            // Juju refuses to grant what is held, even where it hides the grant.
            const grant = () => operator.grantOffer(url, args.user, "consume");
            await resource.up(args);
            await resource.refresh();
            assert.equal(await resource.preview(args), "same");
            await assert.rejects(grant(), /greater/);
            await resource.destroy();
            await grant();
        });

        it("never takes a disabled user's grant for gone", async () => {
            const set = await offered();
            const [{ username }, resource] = [await loginOf(set), new Driver(offerAccess)];
            await resource.up({ connection: set.connection, offer: set.url, user: username, access: "consume" });
            await set.operator.call("", "UserManager.DisableUser", { entities: [{ tag: `user-${username}` }] });
            await (isJuju4 ? assert.rejects(resource.refresh(), /is disabled/) : resource.refresh());
            assert.ok(resource.state);
        });

        it("renews the SAAS of an offer that was removed by force and made again", async () => {
            const set = await stage();
            const { connection, operator } = set;
            const { core, model, url, connections } = await setStage(set);
            const resource = new Driver(integration, { timeouts: { create: 90_000, update: 90_000 } });
            const args = { connection, model, endpoints: [{ application: "hydra" }, { offer: url(0) }] };
            await resource.up(args);
            await operator.removeOffer(url(0), true);
            const saas = async () => (await operator.status(model))["remote-applications"].offer0;
            await until("the SAAS to end", async () => (await saas()).status.status === "terminated", 90_000);
            // On Juju 4 it stays, and keeps the SAAS dying.
            if (!isJuju4) await until("the relation to go", async () => (await operator.relations(model)).length === 0);
            await until("the offer to go", async () => !(await operator.showOffer(url(0))));
            await operator.offer(core, "offer0", "server", "port0");
            await resource.refresh();
            assert.equal(await resource.up(args), isJuju4 ? "update" : "create");
            assert.equal(await connections(0), 1);
        });

        it("lists only the offered endpoints of a consumed offer", async () => {
            const { connection, model, url } = await offered();
            const resource = new Driver(consumedOffer);
            await resource.up({ connection, model, offer: url });
            assert.deepEqual(resource.outputs.endpoints, ["port0"]);
        });

        it("gives up on an offer that another stack uses, naming its model", async () => {
            const { connection, operator, source, model, endpoints } = await offered();
            const resource = new Driver(offer, { name: "db", clock: hurried });
            await resource.up({ connection, model: source, application: "server", endpoints: ["port0"], adopt: true });
            await new Driver(integration).up({ connection, model, endpoints });
            const { name } = (await operator.models()).find(({ uuid }) => uuid === model);
            await assert.rejects(
                resource.destroy(),
                new RegExp(`": it still has 1 connection.* in model admin/${name}`),
            );
        });

        if (!isJuju4) return;

        it("places a unit by a directive for the cloud", async () => {
            const { live } = await web({ units: 1, placement: ["zone=a"] });
            assert.deepEqual(Object.keys((await live()).units), ["web/0"]);
        });

        it("refuses by name what it cannot do, in a preview too", async () => {
            const { connection, model, resource, args } = await web({ storage: { data: "rootfs,1G" } });
            const cases: [Driver, object, RegExp][] = [
                [resource, { ...args, storage: { data: "rootfs,2G" } }, /Juju 4 cannot change storage directives/],
                [new Driver(machine), { connection, model, disks: ["1G"] }, /Juju 4 cannot add disks/],
                [new Driver(machine), { connection, model, placement: "zone=a" }, /Juju 4 cannot place a machine/],
            ];
            for (const [driver, refused, message] of cases) {
                assert.match(await driver.foresee(refused), message);
                await assert.rejects(driver.up(refused), message);
            }
        });

        it("does not lock a user out by replacing them, and says why one that was removed cannot log in", async () => {
            const { connection } = await stage();
            const [resource, args] = [new Driver(user), { connection, password: "the-password" }];
            await resource.up(args);
            await assert.rejects(resource.preview({ ...args, displayName: "Ana" }), /Juju 4 cannot change/);
            await resource.destroy();
            await assert.rejects(resource.up(args), /was removed.*Choose another name/);
        });

        it("manages a model that it has made for another owner", async () => {
            const set = await stage();
            const resource = new Driver(modelDefinition);
            await resource.up({
                connection: set.connection,
                owner: (await loginOf(set)).username,
                annotations: { team: "red" },
            });
            const { results } = await set.operator.call("", "ModelManager.ModelInfo", {
                entities: [{ tag: `model-${resource.state.id}` }],
            });
            assert.deepEqual(
                results[0].result.users.map(({ user }) => user),
                ["admin"],
            );
            await resource.destroy();
        });
    });

    onTheSimulator(() => {
        it("removes an offer that only a stranded connection holds on Juju 4, and none that is in use", async () => {
            const controller = await simulated({ version: "4.0", strandsConnections: true });
            const { connection, operator } = controller;
            const { core, model, url, connections } = await setStage(controller);
            const timeouts = { delete: 300_000 };
            const resource = new Driver(offer, { name: "offer0", clock: hurried, timeouts });
            await resource.up({ connection, model: core, application: "server", endpoints: ["port0"], adopt: true });
            const relation = new Driver(integration);
            await relation.up({ connection, model, endpoints: [{ application: "hydra" }, { offer: url(0) }] });
            await assert.rejects(resource.destroy(), /it still has 1 connection/);

            await relation.destroy();
            assert.equal(await connections(0), 1);
            await resource.destroy();
            assert.equal(await operator.showOffer(url(0)), undefined);
        });

        it("exposes an application on Kubernetes under 3.6, with the options that are Juju's own", async () => {
            const { connection, operator, simulator } = await simulated();
            const model = await operator.addModel("pods", { cloud: "microk8s" });
            const [resource, args] = [
                new Driver(application, { name: "web", clock: hurried }),
                { connection, model, charm: "server" },
            ];
            await resource.up({ ...args, expose: true, config: { "juju-external-hostname": "web.example" } });
            const live = simulator.models.get(model).application("web");
            assert.deepEqual(Object.keys(live.exposed), [""]);
            await resource.up(args);
            assert.deepEqual(live.ownConfig, {});
        });

        it("removes a machine whose containers went with their units", async () => {
            const { connection, operator, simulator } = await simulated();
            const model = await operator.addModel("boxes");
            const [box, web] = [new Driver(machine), new Driver(application)];
            await box.up({ connection, model });
            await web.up({ connection, model, charm: "client", placement: ["lxd:0"] });
            for (const resource of [web, box]) await resource.destroy();
            assert.equal(simulator.models.get(model).machines.size, 0);
        });

        it("on JAAS, takes the version from the model, sees that one has gone, and names its controller", async () => {
            const { connection, simulator } = await simulated({ version: "4.0" });
            const [resource, args] = [new Driver(modelDefinition), { connection, targetController: "east" }];
            await assert.rejects(resource.up(args), /only supported on JAAS/);
            simulator.serviceAccounts.set("ci", "the-secret");
            await resource.up(args);
            await assert.rejects(resource.preview({ ...args, targetController: "west" }), /migrate/);
            simulator.models.get(resource.state.id).hasDetachedStorage = true;
            await assert.rejects(resource.destroy(), /still has storage/);
            simulator.models.delete(resource.state.id);
            await resource.refresh();
            assert.equal(resource.state, undefined);
        });
    });
});
