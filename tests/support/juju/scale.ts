import type { StackOptions } from "../engine";
import type { Connection } from "./operator";
import { Simulator } from "./simulator";

export const stackConfig = (connection: Connection) =>
    Object.fromEntries(Object.entries(connection).map(([key, value]) => [`juju:${key}`, value]));

export async function scaleProgram(count: number): Promise<StackOptions> {
    const { connection, operator } = await Simulator.start({ unchecked: true });
    const model = await operator.addModel("scale");
    const program = `for (let at = 0; at < ${count}; at++) new juju.Secret("s" + at, { model: "${model}", value: { key: "value" + at } });`;
    return { program, config: stackConfig(connection) };
}
