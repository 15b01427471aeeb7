import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { Deployment } from "../../../providers/core/deployment";
import { NameTakenError, PassingError } from "../../../providers/util/errors";
import { Controller } from "../../../providers/juju/client/controller";
import { ready } from "../../../providers/juju/resources/ready";
import { juju } from "../../../providers/juju/system";
import { atEnd, scratchFolder } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { checkFrames, simulated } from "../../support/juju/controller";
import { pythonWithJuju } from "../../support/juju/lab";
import { setStage } from "../../support/juju/report";
import { makeCertificates } from "../../support/juju/simulator/certificates";
import { JujuError } from "../../support/juju/simulator/state";
import { ROOT } from "../../support/paths";
import { freePort, run } from "../../support/processes";

function clientOf(connection, overrides = {}): Controller {
    const client = new Controller(
        juju.settings({ connection: { ...connection, ...overrides } }, { get: () => undefined }).own,
    );
    atEnd(() => client.close());
    return client;
}

describe("the Juju client", () => {
    checkFrames();

    it("speaks the newest version of each facade that the controller has", async () => {
        const versions = async (version) => (await clientOf((await simulated({ version })).connection).about()).facades;
        const [old, current] = [await versions("3.6"), await versions("4.0")];
        assert.deepEqual(
            [old.ModelManager, old.ApplicationOffers, current.ModelManager, current.ApplicationOffers],
            [10, 5, 11, 6],
        );
    });

    it("sends no password to a controller that its CA did not sign for", async () => {
        const { connection, simulator } = await simulated();
        for (const caCert of [(await makeCertificates()).ca, undefined]) {
            await assert.rejects(
                clientOf(connection, { caCert }).about(),
                /certificate cannot be verified.*Set caCert/,
            );
        }
        assert.deepEqual(simulator.calls, []);
    });

    it("fails over between addresses, at first and when the one in use goes down", async () => {
        const { connection, simulator } = await simulated();
        const second = await simulator.listen();
        const client = clientOf(connection, {
            addresses: [`127.0.0.1:${await freePort()}`, ...second.connection.addresses, ...connection.addresses],
        });
        await client.about();
        second.close();
        await client.listModels().catch((error) => assert.ok(error instanceof PassingError));
        assert.equal((await client.listModels()).length, 1);
        assert.equal((await client.about()).address, connection.addresses[0]);
    });

    it("fails a call whose socket drops, and logs in again for the next", async () => {
        const { connection, simulator } = await simulated();
        const client = clientOf(connection);
        await client.about();
        simulator.intercept = () => ((simulator.intercept = undefined), simulator.dropConnections());
        await assert.rejects(client.listModels(), PassingError);
        await client.listModels();
        assert.equal(simulator.count("Admin.Login"), 2);
    });

    for (const inline of [true, false]) {
        it(`follows a redirect that ${inline ? "says where to" : "has to be asked where to"}`, async () => {
            const [from, to] = [await simulated(), await simulated()];
            const uuid = await to.operator.addModel("moved");
            const address = {
                value: "127.0.0.1",
                port: Number(to.connection.addresses[0].split(":")[1]),
                type: "ipv4",
                scope: "local-machine",
            };
            const target = { servers: [[address]], "ca-cert": to.connection.caCert };
            from.simulator.intercept = (method) => {
                if (method === "Admin.RedirectInfo") return target;
                throw new JujuError(
                    "redirection to alternative server required",
                    "redirection required",
                    inline ? target : undefined,
                );
            };
            const model = await clientOf(from.connection, { password: to.connection.password }).model(uuid);
            assert.equal((await model.about()).uuid, to.simulator.uuid);
        });
    }

    it("logs in to JAAS with client credentials, and says so where that cannot work", async () => {
        const { connection, simulator } = await simulated();
        const account = { username: undefined, password: undefined, clientId: "ci", clientSecret: "the-secret" };
        await assert.rejects(clientOf(connection, account).about(), /only JAAS takes clientId/);
        simulator.serviceAccounts.set("ci", "the-secret");
        assert.equal((await clientOf(connection, account).about()).user, "ci@serviceaccount");
    });

    it("does not take a request for macaroons as a login", async () => {
        const { connection, simulator } = await simulated();
        simulator.intercept = () => ({ "discharge-required": {} });
        await assert.rejects(clientOf(connection).about(), /log in through a browser/);
    });

    it("raises the errors of frames and of items", async () => {
        const client = clientOf((await simulated()).connection);
        await assert.rejects(
            client.call("ModelManager.CreateModel", { name: "controller", "owner-tag": "user-admin" }),
            NameTakenError,
        );
        await assert.rejects(client.one("Cloud.Cloud", { entities: [{ tag: "cloud-nope" }] }), { code: "not found" });
    });

    it("shares status reads among waiting resources", async () => {
        const { connection, operator, simulator } = await simulated();
        const model = await operator.addModel("busy");
        await operator.deploy(model, "server");
        await simulator.quiet();
        const deployment = new Deployment();
        await Promise.all(
            Array.from({ length: 60 }, () =>
                new Driver(ready, { deployment }).up({ connection, model, applications: ["server"], settleTime: "0" }),
            ),
        );
        deployment.close();
        assert.ok(simulator.count("Client.FullStatus") < 20, `${simulator.count("Client.FullStatus")} reads`);
        assert.equal(simulator.sockets.length, 2);
    });

    it("lets a program end once it has its answer, having loaded no client until asked", async () => {
        const { connection } = await simulated();
        const program = `const juju = require("./dist/sdk/juju");
            console.log(Object.keys(require.cache).filter((file) => /node_modules\\/(ws|yaml)\\//.test(file)).length);
            juju.getModel({ connection: JSON.parse(process.argv[1]), model: "controller" }).then(({ owner }) => console.log(owner));`;
        assert.equal(
            await run(process.execPath, ["-e", program, JSON.stringify(connection)], { cwd: ROOT }),
            "0\nadmin\n",
        );
    });

    it("tells the doctor what answered", async () => {
        const { connection } = await simulated();
        assert.match(
            await juju.checkup.examine({ get: () => undefined }, () => clientOf(connection)),
            /^Juju 3\.6\.25 at 127.*as admin.*1 model/,
        );
    });
});

describe("the Juju simulator", () => {
    it("is understood by Canonical's Python client", async function () {
        this.timeout(600_000);
        const controller = await simulated();
        const stage = await setStage(controller);
        await stage.skew(0, 1);
        await stage.integrate("hydra", 0);
        const script = path.join(scratchFolder(), "read.py");
        writeFileSync(
            script,
            `import asyncio, json, sys
from juju.client import client
from juju.client.connection import Connection

async def main(given, model, url):
    login = dict(endpoint=given["addresses"][0], username=given["username"], password=given["password"], cacert=given["caCert"])
    in_model, on_controller = await Connection.connect(uuid=model, **login), await Connection.connect(**login)
    status = await client.ClientFacade.from_connection(in_model).FullStatus(patterns=[])
    offers = await client.ApplicationOffersFacade.from_connection(on_controller).ApplicationOffers(offer_urls=[url])
    offer = offers.results[0].result
    print(json.dumps([sorted(status.applications), [one.key for one in status.relations], offer.application_name, len(offer.connections)]))
    await in_model.close()
    await on_controller.close()

asyncio.run(main(*json.loads(sys.argv[1])))
`,
        );
        const env = { PATH: process.env.PATH, HOME: path.dirname(script) };
        const printed = await run(
            await pythonWithJuju(),
            [script, JSON.stringify([controller.connection, stage.model, stage.url(0)])],
            { env },
        );
        assert.deepEqual(JSON.parse(printed), [["hydra", "kratos", "ui"], ["hydra:port0 offer0:port0"], "server", 1]);
        // That client leaves out keys which Go does not need.
        assert.deepEqual(
            controller.simulator.violations.splice(0).filter((line) => !line.includes(" Params")),
            [],
        );
    });
});
