import assert from "node:assert/strict";
import { integration } from "../../../providers/juju/resources/integration";
import { offerAccess } from "../../../providers/juju/resources/offer-access";
import { Driver } from "../../support/driver";
import { itBefore4, jujuLifecycle, onTheSimulator, staged, stageEach } from "../../support/juju/suites";

describe("juju.OfferAccess", () => {
    jujuLifecycle(offerAccess);

    describe("on the simulator or the real API server", () => {
        let connection, operator, stage;
        stageEach((set) => ({ connection, operator, stage } = set));

        itBefore4("lets everyone consume, and goes back to letting them read", async () => {
            const level = async () =>
                (await operator.showOffer(stage.url(0))).users.find(({ user }) => user === "everyone@external").access;
            const resource = new Driver(offerAccess);
            await resource.up({ connection, offer: stage.url(0), user: "everyone@external", access: "consume" });
            assert.equal(await level(), "consume");
            await resource.destroy();
            assert.equal(await level(), "read");
        });
    });

    onTheSimulator(() => {
        it("changes a consumer's access without suspending its relations, and warns one who cannot see connections", async () => {
            const { connection, operator, simulator, model, url, toOffer } = await staged();
            await operator.addUser("ana", "anas-password");
            simulator.models.get(model).users.set("ana", "write");
            const [grant, relation] = [new Driver(offerAccess), new Driver(integration)];
            const up = (access: string) => grant.up({ connection, offer: url(0), user: "ana", access });
            await up("consume");
            await relation.up({
                ...toOffer(0),
                connection: { ...connection, username: "ana", password: "anas-password" },
            });
            assert.match(relation.printed.join("\n"), /offering side cannot be checked/);
            await simulator.quiet();
            for (const access of ["admin", "consume"]) await up(access);
            assert.equal((await operator.status(model)).relations[0].status.status, "joined");
        });
    });
});
