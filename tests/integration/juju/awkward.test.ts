/** What needs a controller that is slow, or units that run. */
import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { application } from "../../../providers/juju/resources/application";
import { cloud } from "../../../providers/juju/resources/cloud";
import { credential } from "../../../providers/juju/resources/credential";
import { integration } from "../../../providers/juju/resources/integration";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { offer } from "../../../providers/juju/resources/offer";
import { offerAccess } from "../../../providers/juju/resources/offer-access";
import { ready } from "../../../providers/juju/resources/ready";
import { secret } from "../../../providers/juju/resources/secret";
import { Driver } from "../../support/driver";
import { checkFrames, simulated } from "../../support/juju/controller";
import { pair, setStage } from "../../support/juju/report";
import { until } from "../../support/processes";

/** Runs a hundred times as fast, to sit out a period of grace. */
const hurried = {
    now: () => performance.now() * 100,
    sleep: () => new Promise<void>((resolve) => setTimeout(resolve, 3)),
};

async function staged(options = {}) {
    const controller = await simulated(options);
    const stage = await setStage(controller);
    const { connection } = controller;
    const toOffer = (at: number, application = "hydra") => ({
        connection,
        model: stage.model,
        settleTime: "0",
        endpoints: [{ application }, { offer: stage.url(at) }],
    });
    return { ...controller, ...stage, toOffer };
}

describe("Juju, at its most awkward", () => {
    checkFrames();

    for (const version of ["3.6", "4.0"]) {
        it(`waits for a dying relation, application and model of the same name, on ${version}`, async () => {
            const { connection, operator, simulator, model, core, skew, integrate, toOffer, connections } =
                await staged({ version });
            await skew(0, 1);
            await integrate("hydra", 0);
            simulator.delay = (kind) => (kind === "die" ? 400 : 2);
            await operator.removeRelation(model, "hydra", "offer0");
            await new Driver(integration).up(toOffer(0));
            await operator.removeApplication(model, "ui");
            await new Driver(application, { name: "ui" }).up({ connection, model, charm: "server" });
            await simulator.quiet();
            assert.deepEqual([await operator.relations(model), await connections(0)], [[pair("hydra", 0)], 1]);
            assert.equal(simulator.models.get(model).application("ui").charmName, "server");

            const again = new Driver(modelDefinition, { name: simulator.models.get(core).name });
            await operator.destroyModel(core);
            await again.up({ connection });
            assert.deepEqual([simulator.models.has(core), simulator.models.has(again.state.id)], [false, true]);
        });

        it(`keeps a model's storage until told otherwise, on ${version}`, async () => {
            const { connection, simulator } = await simulated({ version: version as "3.6" });
            const resource = new Driver(modelDefinition);
            await resource.up({ connection });
            simulator.models.get(resource.state.id).hasDetachedStorage = true;
            await assert.rejects(resource.destroy(), /still has.* storage.*destroyStorage: true/);
            await assert.rejects(resource.up({ connection, name: "other" }), /name: .*allowDataLoss/);
            await resource.up({ connection, destroyStorage: true, cloud: "localhost" });
            await resource.destroy();
            assert.equal(simulator.models.size, 1);
        });
    }

    it("reports a failed hook with its unit, keeps the application, and lets a change of config cure it", async () => {
        const { connection, model } = await staged();
        const resource = new Driver(application, {
            name: "web",
            clock: hurried,
            timeouts: { create: 1e8, update: 1e8 },
        });
        const args = { connection, model, charm: "server", waitForActive: true };
        await assert.rejects(
            resource.up({ ...args, config: { "fail-hook": "install" } }),
            /unit web\/0 is in error: hook failed: "install".*kept in state/,
        );
        assert.equal(await resource.up(args), "update");
    });

    it("confirms a blocked application, and is ready only once it is integrated", async () => {
        const { connection, operator, model } = await staged();
        await new Driver(application, { name: "web" }).up({ connection, model, charm: "hydra" });
        const args = { connection, model, applications: ["web"], settleTime: "0" };
        await assert.rejects(
            new Driver(ready, { timeouts: { create: 1000 } }).up(args),
            /unit web\/0 is blocked: missing integration public-route/,
        );
        await operator.deploy(model, "traefik-k8s");
        await operator.integrate(model, "web", "traefik-k8s");
        await new Driver(ready).up(args);
    });

    it("scales on Kubernetes, in a cloud and with a credential from a kubeconfig", async () => {
        const { connection, simulator } = await simulated();
        const kubeconfig = JSON.stringify({
            contexts: [{ name: "lab", context: { cluster: "lab", user: "juju" } }],
            clusters: [
                {
                    name: "lab",
                    cluster: { server: "https://127.0.0.1:1", "certificate-authority-data": btoa("the CA") },
                },
            ],
            users: [{ name: "juju", user: { token: "the-token" } }],
        });
        const [login, model, web] = [
            new Driver(credential),
            new Driver(modelDefinition),
            new Driver(application, { name: "web" }),
        ];
        await new Driver(cloud, { name: "lab" }).up({ connection, kubeconfig });
        await login.up({ connection, cloud: "lab", kubeconfig });
        await model.up({ connection, credential: login.state.id });
        assert.deepEqual([model.outputs.type, simulator.clouds.get("lab")["ca-certificates"]], ["caas", ["the CA"]]);
        assert.deepEqual(
            [...simulator.credentials.values()],
            [{ "auth-type": "oauth2", attrs: { Token: "the-token" } }],
        );
        for (const units of [3, 1]) {
            await web.up({ connection, model: model.state.id, charm: "server", units, waitForActive: true });
            assert.equal(simulator.models.get(model.state.id).application("web").units.size, units);
        }
    });

    it("changes a consumer's access without suspending its relations, and warns one who cannot see connections", async () => {
        const { connection, operator, simulator, model, url, toOffer } = await staged();
        await operator.addUser("ana", "anas-password");
        simulator.models.get(model).users.set("ana", "write");
        const [grant, relation] = [new Driver(offerAccess), new Driver(integration)];
        const up = (access: string) => grant.up({ connection, offer: url(0), user: "ana", access });
        await up("consume");
        await relation.up({ ...toOffer(0), connection: { ...connection, username: "ana", password: "anas-password" } });
        assert.match(relation.printed.join("\n"), /offering side cannot be checked/);
        await simulator.quiet();
        for (const access of ["admin", "consume"]) await up(access);
        assert.equal((await operator.status(model)).relations[0].status.status, "joined");
    });

    it("lets only one of two offers have a name", async () => {
        const { connection, operator, core, url } = await staged();
        const deployment = new Deployment();
        const create = (endpoint: string) =>
            new Driver(offer, { name: "offer9", deployment }).up({
                connection,
                model: core,
                application: "server",
                endpoints: [endpoint],
            });
        const outcomes = await Promise.allSettled(["port4", "port5"].map(create));
        deployment.close();
        const winners = ["port4", "port5"].filter((_, at) => outcomes[at].status === "fulfilled");
        assert.deepEqual(
            (await operator.showOffer(url(9))).endpoints.map(({ name }) => name),
            winners,
        );
    });

    it("does not report an integration that the offering side never registers", async () => {
        const { simulator, toOffer } = await staged();
        simulator.delay = (kind) => (kind === "register" ? 1e7 : 1);
        await assert.rejects(
            new Driver(integration, { timeouts: { create: 2000 } }).up(toOffer(0)),
            /has not registered hydra:port0 offer0:port0 yet.*kept in state/,
        );
    });

    it("does not make one application wait for another's turn", async () => {
        const { simulator, toOffer, operator, model } = await staged();
        const deployment = new Deployment(() => undefined);
        const slow = new Driver(integration, { deployment })
            .up({ ...toOffer(0), settleTime: "1h" })
            .catch(() => undefined);
        await until("the first relation", async () => (await operator.relations(model)).length === 1);
        await new Driver(integration, { deployment }).up(toOffer(0, "kratos"));
        assert.equal(simulator.count("Application.Consume"), 1);
        deployment.close();
        await slow;
    });

    it("brings back, with its via, a relation destroyed while the provider was dead", async () => {
        const { simulator, operator, model, skew, toOffer } = await staged();
        await Promise.all([skew(0, 1), skew(1, 2)]);
        await new Driver(integration).up({ ...toOffer(0), via: ["10.0.0.0/8"] });
        const resource = new Driver(integration);
        simulator.intercept = (method) => void (method === "Application.AddRelation" && resource.kill());
        await assert.rejects(resource.up(toOffer(1)));
        simulator.intercept = undefined;
        await simulator.quiet();
        assert.deepEqual(await operator.relations(model), [pair("hydra", 1)]);

        await resource.up(toOffer(1));
        assert.deepEqual(
            [...simulator.models.get(model).relations].map(({ via }) => via),
            [undefined, ["10.0.0.0/8"]],
        );
    });

    it("removes stranded connections with a model's last integration to the offer, and none before", async () => {
        const { connections, toOffer } = await staged({ strandsConnections: true });
        const [hydra, kratos] = [new Driver(integration), new Driver(integration)];
        await hydra.up(toOffer(0));
        await kratos.up(toOffer(0, "kratos"));
        await hydra.destroy();
        assert.equal(await connections(0), 2);
        await kratos.destroy();
        assert.equal(await connections(0), 0);
    });

    it("confirms a relation that takes over its stranded connection", async () => {
        const { operator, model, connections, toOffer } = await staged({ strandsConnections: true });
        await new Driver(integration).up(toOffer(0));
        await operator.removeRelation(model, "hydra", "offer0");
        await new Driver(integration, { clock: hurried, timeouts: { create: 120_000 } }).up(toOffer(0));
        assert.deepEqual([await operator.relations(model), await connections(0)], [[pair("hydra", 0)], 1]);
    });

    it("takes up the secret of a killed create, though its id is not its name", async () => {
        const { simulator, connection, model } = await staged();
        const [resource, args] = [new Driver(secret), { connection, model, value: { key: "text" } }];
        simulator.intercept = (method) => void (method === "Secrets.CreateSecrets" && resource.kill());
        await assert.rejects(resource.up(args));
        simulator.intercept = undefined;
        await resource.up(args);
        assert.deepEqual([...simulator.models.get(model).secrets.keys()], [resource.outputs.uri]);
    });

    it("gives a SAAS another name when an application has the offer's", async () => {
        const { operator, model, toOffer } = await staged();
        await operator.deploy(model, "offer0", "client", 0);
        const resource = new Driver(integration);
        await resource.up(toOffer(0));
        assert.match(resource.outputs.key, /^hydra:port0 offer0-x[\da-f]{6}:port0$/);
        await resource.destroy();
        assert.deepEqual(await operator.relations(model), []);
    });
});
