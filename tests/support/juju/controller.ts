/** The controller that a test file shares: the simulator, or under `npm run test:juju-real` Juju's own API server. */
import assert from "node:assert/strict";
import { atEnd, oncePerFile } from "../cleanup";
import { Operator, type Connection } from "./operator";
import { startRealController } from "./real/controller";
import { controllers, Simulator } from "./simulator";

export const isReal = process.env.JUJU_TEST_CONTROLLER === "real";

export interface Controller {
    connection: Connection;
    operator: Operator;
    /** Nothing for the real one. */
    simulator?: Simulator;
}

export async function simulated(options?: Parameters<typeof Simulator.start>[0]): Promise<Required<Controller>> {
    const simulator = await Simulator.start(options);
    return { connection: simulator.connection, operator: simulator.operator, simulator };
}

export const sharedController = oncePerFile(async (): Promise<Controller> => {
    if (!isReal) return simulated({ delays: { register: 3, mirror: 2, die: 2, start: 2 } });
    const operator = new Operator(await startRealController());
    atEnd(() => operator.close());
    return { connection: operator.connection, operator };
});

/** Fails each test of the suite in which a frame broke Juju's schemas. */
export function checkFrames(): void {
    afterEach(() =>
        assert.deepEqual([...new Set([...controllers].flatMap(({ violations }) => violations.splice(0)))], []),
    );
}
