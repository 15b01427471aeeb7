/** The shape in which integrations were reported lost: several offers from one model, and three consumers. */
import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { integration } from "../../../providers/juju/resources/integration";
import { Driver, uniqueName } from "../driver";
import { until } from "../processes";
import type { Controller } from "./controller";

export const APPLICATIONS = ["hydra", "kratos", "ui"];
export const OFFERS = [0, 1, 2];

export async function setStage({ operator }: Controller) {
    const name = uniqueName("core");
    const [core, model] = [await operator.addModel(name), await operator.addModel(`${name}-iam`)];
    await operator.deploy(core, "server", "server", 0);
    for (const at of OFFERS) await operator.offer(core, `offer${at}`, "server", `port${at}`);
    for (const application of APPLICATIONS) await operator.deploy(model, application, "client", 0);
    const url = (at: number) => `admin/${name}.offer${at}`;
    const connectionIds = async (at: number) =>
        (await operator.showOffer(url(at))).connections?.map((one) => one["relation-id"]) ?? [];
    return {
        core,
        model,
        url,
        /** Leaves the offer consumed with this version, as removing a SAAS and consuming again does. */
        async skew(at: number, version: number) {
            for (let round = 1; round < version; round++) {
                await operator.consume(model, url(at));
                await operator.removeSaas(model, `offer${at}`);
            }
            await operator.consume(model, url(at));
        },
        connections: async (at: number) => (await connectionIds(at)).length,
        /** Adds one relation by hand, and waits for the offering side. */
        async integrate(application: string, at: number) {
            const before = await connectionIds(at);
            await operator.integrate(model, application, `offer${at}`);
            await until("its registration", async () => (await connectionIds(at)).some((id) => !before.includes(id)));
        },
    };
}

export type Stage = Awaited<ReturnType<typeof setStage>>;

export const pair = (application: string, at: number) =>
    [`${application}:port${at}`, `offer${at}:port${at}`].sort().join(" ");

export const WANTED = APPLICATIONS.flatMap((application) => OFFERS.map((at) => ({ application, at })));

export async function assertComplete({ operator }: Controller, stage: Stage, message?: string): Promise<void> {
    const live = {
        relations: await operator.relations(stage.model),
        connections: await Promise.all(OFFERS.map(stage.connections)),
    };
    const wanted = {
        relations: WANTED.map(({ application, at }) => pair(application, at)).sort(),
        connections: [3, 3, 3],
    };
    assert.deepEqual(live, wanted, message && `${message}: ${JSON.stringify(live)}`);
}

/** Creates the integrations at once, as one run of the engine would. Resolves to all that was printed. */
export async function integrateAll(
    { connection }: Controller,
    { model, url }: Stage,
    order = WANTED,
    settleTime = "0",
): Promise<string[]> {
    const printed: string[] = [];
    const deployment = new Deployment((line) => printed.push(line));
    const create = ({ application, at }) =>
        new Driver(integration, { deployment }).up({
            connection,
            model,
            settleTime,
            endpoints: [{ application }, { offer: url(at) }],
        });
    await Promise.all(order.map(create)).finally(() => deployment.close());
    return printed;
}
