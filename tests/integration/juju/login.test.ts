/** Logging in as the Juju CLI leaves things. */
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { application } from "../../../providers/juju/resources/application";
import { model as modelDefinition } from "../../../providers/juju/resources/model";
import { scratchFolder } from "../../support/cleanup";
import { Driver } from "../../support/driver";
import { localCharm } from "../../support/juju/charm-archive";
import { hasAgents, simulated, type Controller } from "../../support/juju/controller";
import { logIn } from "../../support/juju/real/juju4/controller";
import { makeCertificates } from "../../support/juju/simulator/certificates";
import { onEachVersion, onTheSimulator } from "../../support/juju/suites";
import { ROOT } from "../../support/paths";
import { freePort, run } from "../../support/processes";

describe("Juju's CLI files", () => {
    const { JUJU_DATA } = process.env;
    afterEach(() => (JUJU_DATA === undefined ? delete process.env.JUJU_DATA : (process.env.JUJU_DATA = JUJU_DATA)));

    async function afterJujuLogin({ connection, simulator }: Controller, more = {}, expires = "2999-01-01T00:00:00Z") {
        const folder = (process.env.JUJU_DATA = scratchFolder("juju-data"));
        const write = (file: string, content: object) =>
            writeFileSync(path.join(folder, file), JSON.stringify(content));
        const lab = { "api-endpoints": connection.addresses, "ca-cert": connection.caCert, ...more };
        write("controllers.yaml", { "current-controller": "lab", controllers: { lab } });
        write("accounts.yaml", { controllers: { lab: { user: "admin" } } });
        mkdirSync(path.join(folder, "cookies"));
        if (!simulator) return logIn(connection, path.join(folder, "cookies/lab.json"));
        const id = randomUUID();
        simulator.macaroons.set(id, "admin");
        write("cookies/lab.json", [
            { Name: "macaroon-0a1b", Value: btoa(JSON.stringify([{ i: id }])), Expires: expires },
        ]);
    }

    onEachVersion(({ stage }) => {
        // Only the build of Juju 4 has Juju's own client in it.
        if (!hasAgents) return;
        it("log in with the cookies of `juju login`, for uploads too", async () => {
            const set = await stage();
            await afterJujuLogin(set);
            await new Driver(application, { name: "web" }).up({
                model: set.model,
                charm: localCharm("client").file,
                units: 0,
            });
            assert.match((await set.operator.status(set.model)).applications.web.charm, /^local:/);
        });
    });

    onTheSimulator(() => {
        const create = (connection?: object) =>
            new Driver(modelDefinition, { timeouts: { create: 200 } }).up({ connection });

        it("ask for a new login once it has ended, and lend it to no other user", async () => {
            const controller = await simulated();
            await afterJujuLogin(controller);
            await assert.rejects(create({ username: "ana" }), /no password for ana/);
            controller.simulator.macaroons.clear();
            await assert.rejects(create(), /login as admin has expired. Run `juju login`/);
            await afterJujuLogin(controller, {}, "2001-01-01T00:00:00Z");
            await assert.rejects(create(), /no password for admin.*juju login/);
        });

        it("name the CLI's proxy as the cause where the controller cannot be reached", async () => {
            const proxied = {
                "api-endpoints": [`127.0.0.1:${await freePort()}`],
                "proxy-config": { type: "kubernetes-port-forward" },
            };
            await afterJujuLogin(await simulated(), proxied);
            await assert.rejects(create(), /cannot reach.*through a Kubernetes proxy.*kubectl port-forward/);
        });

        it("may give a CA for a controller that has a public certificate", async () => {
            const [certificates, own] = [await makeCertificates("127.0.0.1"), await makeCertificates()];
            const { connection } = await simulated({ certificates });
            const roots = path.join(scratchFolder(), "roots.pem");
            writeFileSync(roots, certificates.ca);
            const program = `require("./dist/sdk/juju").getModel({ connection: JSON.parse(process.argv[1]), model: "controller" }).then(({ owner }) => console.log(owner));`;
            const options = { cwd: ROOT, env: { ...process.env, NODE_EXTRA_CA_CERTS: roots } };
            const given = JSON.stringify({ ...connection, caCert: own.ca });
            assert.equal(await run(process.execPath, ["-e", program, given], options), "admin\n");
        });
    });
});
