/** Takes a node out of its cluster and back to maintenance. */
import { discards } from "../../../core/harm";
import { act, pending, type Verdict } from "../../../core/verdict";
import { PassingError } from "../../../util/errors";
import { MINUTE } from "../../../util/time";
import type { Member } from "../../client/messages";
import { isUp } from "../../client/machine-status";
import type { NodeApi } from "../../client/node-api";
import { hostOf, requireSpareForLeaving } from "../../cluster/etcd";
import { hasLeftEtcd, isWrittenOff } from "../../cluster/roll-call";
import type { TalosClient } from "../../system";
import { goalOf } from "./goal";
import { GONE_AFTER } from "./joining";
import { lookUp } from "./observe";
import type { MachineAttempt, MachineShape, MachineView, Reading, Want } from "./shape";
import { expectReboot, isAboutToReboot, lockFor, snapshotFirst } from "./writes";

const isEtcdDown = ({ etcd }: Reading) => etcd === "starting" || etcd === "unhealthy";

/** A node that is off cannot say so. It counts as gone only when we halted it, or when its cluster has written it off. */
export async function observeForRemoval(client: TalosClient, want: Want, attempt: MachineAttempt) {
    const { notes } = attempt;
    try {
        const seen = await lookUp(client, want, attempt);
        notes.lastHeardAt = attempt.elapsed;
        if (seen && isEtcdDown(seen)) seen.hasLeft = await hasLeftEtcd(client, want);
        return seen;
    } catch (error) {
        if (!(error instanceof PassingError) || attempt.elapsed - (notes.lastHeardAt ?? 0) < GONE_AFTER) throw error;
        if (notes.ending && want.reset?.halt) return undefined;
        const wasNeverHeard = notes.lastHeardAt === undefined;
        if (!wasNeverHeard || !goalOf(want).isControlPlane || !(await isWrittenOff(client, want))) throw error;
        attempt.warn("it does not answer and is no member of etcd, so it is forgotten. Its disk was not wiped");
        return undefined;
    }
}

export function judgeRemoval(want: Want, seen: Reading, view: MachineView): Verdict<MachineShape> {
    if (!isUp(seen) || isAboutToReboot(seen, view)) return pending(`it is ${seen.stage}`);
    const [lock, harm] = [lockFor(want, seen), discards("take the node out of its cluster, and wipe its data")];
    const step = (name: string, work: (api: NodeApi, attempt: MachineAttempt) => Promise<void>) =>
        act<MachineShape>(name, (client, attempt) => client.visit(want, (api) => work(api, attempt)), {
            harm,
            lock,
            repeatAfter: MINUTE,
            maxRuns: 2,
        });

    if (isEtcdDown(seen) && !seen.hasLeft && !want.force)
        return pending(`it must leave etcd first, but its etcd is ${seen.etcd}`);
    const { self, others = [] } = seen.membership ?? {};
    // The last member cannot leave, and need not.
    if (self && others.length > 0) return step("leave etcd", (api, attempt) => leave(api, want, self, others, attempt));

    return step("reset it", async (api, attempt) => {
        const { notes } = attempt;
        const { left } = notes;
        const members = left ? await api.peer(left.witness).etcdMembers() : [];
        if (members.some(({ id }) => id === left?.id))
            throw new PassingError(`${left?.witness} still lists it in etcd`);
        if (self) await snapshotFirst(api, want, attempt);
        notes.isResetting = true;
        // A graceful reset drains the node, which takes a cluster that outlives it. Where etcd's data is left, it hangs.
        const canDrain = seen.etcd ? seen.etcd === "none" && left !== undefined : seen.stage === "running";
        await api.reset({ graceful: canDrain && want.reset?.graceful !== false, reboot: !want.reset?.halt });
        expectReboot(seen, attempt);
    });
}

async function leave(api: NodeApi, want: Want, self: Member, others: Member[], attempt: MachineAttempt): Promise<void> {
    const witness = hostOf(await requireSpareForLeaving(api, others));
    await snapshotFirst(api, want, attempt);
    attempt.notes.left = { id: self.id, witness };
    await api.leaveEtcd();
}
