import assert from "node:assert/strict";
import { gate } from "../../providers/core/gate";
import { live } from "../support/histories/history";
import { InProcessEngine } from "../support/histories/in-process-engine";
import { historyFor } from "../support/histories/steps";
import { jujuWorld } from "../support/histories/worlds/juju";

describe("the history tester", function () {
    this.timeout(600_000);
    afterEach(() => (gate.isOpen = false));

    it("finds a loss with the gate open, in a history that holds with it shut", async () => {
        const lived = (at) => live(jujuWorld, new InProcessEngine(), historyFor(`open gate ${at}`));
        gate.isOpen = true;
        let at = 0;
        while ((await lived(at)).violation?.rule !== "loss") assert.ok(++at < 100, "100 histories lost nothing");
        gate.isOpen = false;
        assert.equal((await lived(at)).violation, undefined);
    });
});
