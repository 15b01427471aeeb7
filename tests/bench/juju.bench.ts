import assert from "node:assert/strict";
import { Stack } from "../support/engine";
import { stackConfig } from "../support/juju/scale";
import { Simulator } from "../support/juju/simulator";
import { cost, doNothingStack, report, reportRatio } from "./measure";

const [APPLICATIONS, OFFERS, EACH] = [10, 10, 5];
const DELAYS = { consume: 20, register: 100 };

/** 50 integrations over 10 offers and 10 applications. */
export async function bench(): Promise<void> {
    const simulator = await Simulator.start({ seed: 1, delays: DELAYS, unchecked: true });
    const { operator, connection } = simulator;
    const [core, model] = [await operator.addModel("core"), await operator.addModel("apps")];
    await operator.deploy(core, "server");
    for (let at = 0; at < OFFERS; at++) await operator.offer(core, `offer${at}`, "server", `port${at}`);
    for (let at = 0; at < APPLICATIONS; at++) await operator.deploy(model, `app${at}`, "client");

    const program = `for (let app = 0; app < ${APPLICATIONS}; app++) for (let turn = 0; turn < ${EACH}; turn++) {
        const offer = "admin/core.offer" + ((app + turn) % ${OFFERS});
        new juju.Integration(app + "-" + turn, { model: "${model}", endpoints: [{ application: "app" + app }, { offer }] });
    }`;
    const baseline = await cost(await doNothingStack(APPLICATIONS * EACH), "up");
    const ours = await cost(await Stack.create({ program, config: stackConfig(connection) }), "up");
    assert.equal((await operator.relations(model)).length, APPLICATIONS * EACH);

    // One application's integrations go one after another.
    const chain = (EACH * (DELAYS.consume + DELAYS.register)) / 1000;
    reportRatio("juju: 50 integrations / (do-nothing + longest chain)", ours.seconds, baseline.seconds + chain, {
        atMost: 2,
    });
    const reads = simulator.count("Client.FullStatus");
    report("juju: status calls per second of that up", reads / ours.seconds, "/s", { atMost: 100 }, `${reads} calls`);
    report("juju: provider memory", ours.megabytes, "MB", { atMost: 300 });
}
