import { catalog } from "../../../providers/juju/catalog";
import { oncePerFile } from "../cleanup";
import { Wire } from "../faults/wire";
import { freePort, until } from "../processes";
import type { Specimen, Subject } from "../subject";
import { sharedController, simulated, type Controller } from "./controller";
import { accounts } from "./kinds/accounts";
import type { Kind, Stage } from "./kinds/kind";
import { infrastructure } from "./kinds/infrastructure";
import { sharing } from "./kinds/sharing";
import { workloads } from "./kinds/workloads";
import { MACAROON } from "./simulator/offers";

const another = oncePerFile(() => simulated());

const LACKS: Record<string, Subject["lacks"]> = {
    Action: ["update", "drift", "foreign", "vanish"],
    Ready: ["drift", "replace", "foreign", "vanish"],
    ConsumedOffer: ["update", "drift"],
    Integration: ["update", "drift"],
    Secret: ["replace"],
    SecretAccess: ["update", "drift"],
    SshKey: ["update", "drift", "vanish"],
};

function subjectOn(
    controller: () => Promise<Controller>,
    token: string,
    describe: (stage: Stage) => Promise<Kind>,
): Subject {
    const definition = catalog.definitions.find((one) => one.token === `juju:${token}`);
    return {
        definition,
        lacks: LACKS[token],
        async prepare(logicalName) {
            const { connection, operator, simulator, isJuju4 } = await controller();
            const cleanups: (() => unknown)[] = [];
            const addModel = async (name: string) => {
                const uuid = await operator.addModel(name);
                cleanups.push(() => operator.destroyModel(uuid));
                return uuid;
            };
            const name = definition.identity.naming?.from(logicalName) ?? logicalName;
            const { byHand, vanish, ...kind } = await describe({
                connection,
                operator,
                simulator,
                isJuju4,
                name,
                addModel,
            });
            const { instances, verify } = kind as Specimen;
            const gone = () => until("it to go", async () => (await instances()).length === 0, 300_000);
            return {
                ...kind,
                instances,
                verify,
                args: { connection, ...kind.args },
                secrets: [connection.password, MACAROON, ...(kind.secrets ?? [])],
                vanish: vanish && (async (outputs) => (await vanish(outputs), gone())),
                foreign: byHand && (async () => ({ args: { ...(await byHand()) }, snapshot: instances })),
                unreachable: async () => ({
                    connection: { ...connection, addresses: [`127.0.0.1:${await freePort()}`] },
                }),
                elsewhere: async () => ({ connection: (await another()).connection }),
                async wired() {
                    const wire = new Wire();
                    const listener = await simulator.listen(wire);
                    cleanups.push(listener.close);
                    return { wire, args: { connection: listener.connection } };
                },
                dispose: () => Promise.allSettled(cleanups.map((cleanup) => cleanup())),
            };
        },
    };
}

/** Every resource, on the given controller. */
export const subjectsOn = (controller: () => Promise<Controller>): Subject[] =>
    Object.entries({ ...workloads, ...infrastructure, ...sharing, ...accounts }).map(([token, describe]) =>
        subjectOn(controller, token, describe),
    );

export const subjects = subjectsOn(sharedController);
