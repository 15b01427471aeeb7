/** Whether a reading is of the server and the object that state knows. */
import { ConfirmedError } from "../util/errors";
import { shapeOf } from "../util/schema";
import type { Operation, Shape } from "./attempt";
import type { Definition, Observe } from "./definition";
import type { Job } from "./job";
import { wantOf } from "./naming";
import type { State } from "./state";

export const uidOf = ({ definition, seen }: Job): string | undefined =>
    seen === undefined ? undefined : definition.identity.uid?.(seen);

/** What tells an object from all others of the stack, however its resources spell it. */
export function namesOf(definition: Definition, { declared, outputs, entry }: State): string[] {
    const { token, system, identity } = definition;
    if (entry.uid !== undefined) return [JSON.stringify([system.name, entry.uid])];
    const want = wantOf(definition, declared, outputs.name);
    const place = identity.place?.(want, { outputs, memo: entry.memo ?? {} });
    const names = [[token, identity.key(want)], ...(place ? [[system.name, place]] : [])];
    return names.map((name) => JSON.stringify([entry.server, ...name]));
}

/** Whether the last reading is of a later object under the name of the one in state. */
export function seesSuccessor(job: Job): boolean {
    if (job.state?.entry.unmade && !job.making) return job.seen !== undefined;
    const [recorded, uid] = [job.state?.entry.uid, uidOf(job)];
    return recorded !== undefined && uid !== undefined && uid !== recorded;
}

/** What a mark says of the last reading. What is never removed, or cannot be adopted, is nobody else's. */
export function ownershipOf({ definition, want, seen, view }: Job) {
    const canBeForeign = definition.removal && "adopt" in (shapeOf(definition.inputs) ?? {});
    return canBeForeign ? definition.identity.ownership?.(want, seen, view) : "ours";
}

function readerOf({ definition: { observe, observeFor, removal }, operation }: Job): Observe<Shape> {
    const special: Partial<Record<Operation, Observe<Shape>>> = { ...observeFor, delete: removal?.observe };
    return special[operation] ?? observe;
}

/** Reads the object, having made sure that this is the server that state knows. */
export async function observe(job: Job): Promise<unknown> {
    const { client } = job;
    if (job.server === undefined) await identifyServer(job);
    const seen = await readerOf(job)(client, job.want, job);
    job.link().answered = true;
    return (job.seen = seen);
}

async function identifyServer(job: Job): Promise<void> {
    const server = await job.definition.system.identify?.(job.client);
    const recorded = job.state?.entry.server;
    if (recorded !== undefined && recorded !== server && !(await recognisesServer(job))) {
        throw new ConfirmedError(
            `state says that it is on server ${recorded}, but the connection leads to ${server}. Point the ` +
                `connection at the right server. If that one is gone for good, forget the resource with ` +
                "`pulumi state delete`",
        );
    }
    job.server = server;
}

/** A server's identity can change, as when it is restored on new hardware. Finding our own object settles it. */
async function recognisesServer(job: Job): Promise<boolean> {
    const { definition, client, want } = job;
    const answer = await definition.system.recognises?.(client, want, job.memo);
    if (answer !== undefined) return answer;
    const uid = job.state?.entry.uid;
    const seen = uid === undefined ? undefined : await readerOf(job)(client, want, job);
    return seen !== undefined && definition.identity.uid?.(seen) === uid;
}
