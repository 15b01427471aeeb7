/** Breaks one request of one operation, then asks the server itself whether the guarantees held. */
import assert from "node:assert/strict";
import type { Definition } from "../../../providers/core/definition";
import { namePath } from "../../../providers/core/naming";
import { withValue } from "../../../providers/util/values";
import { Driver, uniqueName } from "../driver";
import type { Specimen, Subject } from "../subject";
import { FAULTS, type Fault, type Wire } from "./wire";

export const OPERATIONS = ["create", "update", "delete"] as const;
export type Operation = (typeof OPERATIONS)[number];

export interface Case {
    operation: Operation;
    /** The index of the request, and its name in the rehearsal. */
    at: number;
    request: string;
    fault: Fault;
}

/** A success that was reported and is not true. */
export class Lie extends Error {}

const TIMEOUTS = { create: 30_000, update: 30_000, delete: 30_000 };

/** One resource, brought to the moment before the operation. */
class Trial {
    readonly errors: string[] = [];
    /** The key of the object whose intent the provider has begun to clear. */
    confirmedKey: string | undefined;
    resource: Driver;
    specimen: Specimen;
    wire: Wire;
    args: Record<string, unknown>;

    static async before({ definition, prepare }: Subject, operation: Operation): Promise<Trial> {
        const trial = new Trial();
        const name = uniqueName("it");
        trial.specimen = await prepare(name);
        const { wire, args } = await trial.specimen.wired();
        trial.wire = wire;
        trial.args = { ...trial.specimen.args, ...args };
        trial.resource = new Driver(trial.watching(definition), { name, timeouts: TIMEOUTS });
        wire.arm();
        if (operation !== "create") await trial.resource.up(trial.args);
        if (operation === "update") trial.args = { ...trial.args, ...trial.specimen.update };
        return trial;
    }

    /** Whether the provider reported success. */
    async perform(operation: Operation): Promise<boolean> {
        try {
            await (operation === "delete" ? this.resource.destroy() : this.resource.up(this.args));
            return true;
        } catch (error) {
            this.errors.push(error.message);
            return false;
        } finally {
            await this.wire.drained();
        }
    }

    async assertExists(): Promise<void> {
        await this.specimen.verify(this.args, this.resource.outputs);
        assert.equal((await this.specimen.instances()).length, 1, "there is exactly one object");
    }

    async assertGone(): Promise<void> {
        if (!this.specimen.survivesDelete) assert.deepEqual(await this.specimen.instances(), [], "nothing is left");
    }

    /** The documented limit: a kill between confirmation and Pulumi's checkpoint leaves an object that needs `adopt`. */
    async adoptConfirmed(): Promise<void> {
        const { naming, locate } = this.resource.definition.identity;
        if (this.specimen.adoption) this.args = { ...this.args, ...(await this.specimen.adoption()) };
        else if (naming) this.args = withValue(this.args, namePath(naming), locate(this.confirmedKey)["name"]);
        this.args = { ...this.args, adopt: true };
    }

    private watching(definition: Definition): Definition {
        const { intents } = definition.recovery ?? {};
        if (!intents) return definition;
        const clear = (client, address, want) => {
            this.confirmedKey = definition.identity.key(want);
            return intents.clear(client, address, want);
        };
        return { ...definition, recovery: { ...definition.recovery, intents: { ...intents, clear } } };
    }
}

/** Runs the operation without a fault, and lists every fault at every request that it made. */
export async function rehearse(subject: Subject, operation: Operation): Promise<Case[]> {
    if (operation === "update" && subject.lacks?.includes("update")) return [];

    const trial = await Trial.before(subject, operation);
    trial.wire.arm();
    assert.ok(await trial.perform(operation), trial.errors.join());
    const { requests } = trial.wire;
    trial.wire.arm();
    await (operation === "delete" ? trial.assertGone() : trial.assertExists());
    await trial.resource.destroy();
    await trial.specimen.dispose?.();
    return requests.flatMap(({ name, isRepeat }, at) =>
        FAULTS.filter((fault) => fault !== "stale read" || isRepeat).map((fault) => ({
            operation,
            at,
            request: name,
            fault,
        })),
    );
}

/**
 * @param thenDestroy Whether `destroy` comes next, rather than `up`.
 * @returns Whether the fault struck: a run may need fewer requests than the rehearsal.
 */
export async function runCase(
    subject: Subject,
    { operation, at, fault }: Pick<Case, "operation"> & Partial<Case>,
    thenDestroy: boolean,
): Promise<boolean> {
    const trial = await Trial.before(subject, operation);
    const { resource, specimen, wire } = trial;
    try {
        let killedOnceConfirmed = false;
        const onKill = () => {
            killedOnceConfirmed = operation === "create" && trial.confirmedKey !== undefined;
            resource.kill();
        };
        wire.arm(fault && { at, fault, onKill });
        const succeeded = await trial.perform(operation);
        const { struck } = wire;
        wire.arm();

        assert.ok(succeeded || fault, "it failed without a fault");
        if (succeeded) {
            await (operation === "delete" ? trial.assertGone() : trial.assertExists()).catch((cause) => {
                throw new Lie(`the ${operation} reported success, but: ${cause.message}`, { cause });
            });
        }
        if (killedOnceConfirmed) await trial.adoptConfirmed();
        // State knows nothing of a create that was killed, so only `up` can find it.
        const needsUp = operation === "create" && fault === "kill";
        if (needsUp || (!thenDestroy && operation !== "delete")) {
            await resource.up(trial.args);
            await trial.assertExists();
        }
        await resource.destroy();
        await trial.assertGone();

        const shown = [...resource.printed, ...trial.errors].join("\n");
        for (const secret of specimen.secrets ?? [])
            assert.ok(!shown.includes(secret), `a secret was shown in: ${shown}`);
        return struck;
    } catch (error) {
        error.message += trial.errors.map((message) => `\nThe broken ${operation} said: ${message}`).join("");
        throw error;
    } finally {
        wire.arm();
        await specimen.dispose?.();
    }
}

/** Another resource's object on the same server. `assertUntouched` fails if it has changed. */
export async function bystander({ definition, prepare }: Subject) {
    const name = uniqueName("other");
    const specimen = await prepare(name);
    const resource = new Driver(definition, { name });
    await resource.up(specimen.args);
    const instances = await specimen.instances();
    return {
        async assertUntouched() {
            await specimen.verify(specimen.args, resource.outputs);
            assert.deepEqual(await specimen.instances(), instances, "the bystander is the same object");
        },
        async dismiss() {
            await resource.destroy();
            await specimen.dispose?.();
        },
    };
}
