import assert from "node:assert/strict";
import { sampleOf } from "../../../providers/core/sample";
import { encodeInputs } from "../../../providers/core/state";
import { catalog } from "../../../providers/juju/catalog";
import { stableUuid } from "../../../providers/util/stable";
import { publicKey } from "../../support/juju/kinds/accounts";

const model = stableUuid("model");
const offer = "admin/core.db";

const ARGS = {
    Action: { model, unit: "db/leader", action: "get-password" },
    Application: { model, charm: "hydra" },
    Cloud: { type: "maas" },
    ConsumedOffer: { model, offer },
    Credential: { cloud: "maas", authType: "oauth1" },
    Integration: { model, endpoints: [{ application: "hydra" }, { offer }] },
    Machine: { model },
    Model: {},
    ModelAccess: { model, user: "ana", access: "read" },
    Offer: { model, application: "db", endpoints: ["database"] },
    OfferAccess: { offer, user: "ana", access: "consume" },
    Ready: { model, applications: ["hydra"] },
    Secret: { model, value: { token: "text" } },
    SecretAccess: { model, secret: "token", application: "hydra" },
    Space: { model },
    StoragePool: { model, provider: "lxd" },
    SshKey: { model, publicKey: publicKey() },
    User: { password: "password" },
};

describe("Juju's mocks", () => {
    for (const definition of catalog.definitions) {
        it(`give every output of ${definition.token}, also for its id`, async () => {
            const inputs = (args: object) =>
                encodeInputs(definition, { ...args }, { address: "0".repeat(32), logicalName: "web" });
            const made = await sampleOf(definition, inputs(ARGS[definition.token.slice("juju:".length)]));
            for (const { outputs } of [made, await sampleOf(definition, inputs({}), made.id)]) {
                assert.deepEqual(
                    Object.keys(definition.sdk.outputs).filter((key) => outputs[key] === undefined),
                    [],
                );
            }
        });
    }
});
