/** The controller that a test file shares: the simulator, or under `npm run test:real` Juju's own. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { atEnd, oncePerFile } from "../cleanup";
import { Operator, type Connection } from "./operator";
import { startRealController } from "./real/controller";
import { startJuju4 } from "./real/juju4/controller";
import { controllers, Simulator } from "./simulator";

const { JUJU_TEST_CONTROLLER: realVersion, JUJU_TEST_LAB: labFile } = process.env;

export const isReal = realVersion !== undefined;
export const isRealJuju4 = realVersion === "4";
/** Beside the real 3.6 API server no machine starts, and no charm is downloaded. */
export const hasAgents = !isReal || isRealJuju4;

export interface Controller {
    connection: Connection;
    operator: Operator;
    isJuju4: boolean;
    /** Nothing for the real one. */
    simulator?: Simulator;
}

export async function simulated(options?: Parameters<typeof Simulator.start>[0]): Promise<Required<Controller>> {
    const simulator = await Simulator.start(options);
    return { connection: simulator.connection, operator: simulator.operator, isJuju4: simulator.isJuju4, simulator };
}

/** `JUJU_TEST_LAB` names the `lab.json` of one that is running already. */
async function startReal(): Promise<Connection> {
    if (labFile) return JSON.parse(readFileSync(labFile, "utf8")).connection;
    return isRealJuju4 ? startJuju4() : startRealController();
}

export const sharedController = oncePerFile(async (): Promise<Controller> => {
    if (!isReal) return simulated({ delays: { register: 3, mirror: 2, die: 2, start: 2 } });
    const operator = new Operator(await startReal());
    atEnd(() => operator.close());
    return { connection: operator.connection, operator, isJuju4: isRealJuju4 };
});

/** Fails each test of the suite in which a frame broke Juju's schemas. */
export function checkFrames(): void {
    afterEach(() =>
        assert.deepEqual([...new Set([...controllers].flatMap(({ violations }) => violations.splice(0)))], []),
    );
}
