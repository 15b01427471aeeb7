/** Takes a node out of its cluster and back to maintenance. */
import { discards } from "../../../core/harm";
import { act, pending, type Verdict } from "../../../core/verdict";
import { PassingError } from "../../../util/errors";
import { MINUTE } from "../../../util/time";
import type { Member } from "../../client/messages";
import type { NodeApi } from "../../client/node-api";
import { hostOf, requireSpareForLeaving } from "../../cluster/etcd";
import { isUp } from "./health";
import type { MachineAttempt, MachineShape, MachineView, Reading, Want } from "./shape";
import { lockFor } from "./steps";

export function judgeRemoval(want: Want, seen: Reading, view: MachineView): Verdict<MachineShape> {
    if (!isUp(seen) || view.notes.endingBoot === seen.bootId) return pending(`it is ${seen.stage}`);
    const [lock, harm] = [lockFor(want, seen), discards("take the node out of its cluster, and wipe its data")];
    const step = (name: string, work: (api: NodeApi, attempt: MachineAttempt) => Promise<void>) =>
        act<MachineShape>(name, (client, attempt) => client.visit(want, (api) => work(api, attempt)), {
            harm,
            lock,
            repeatAfter: MINUTE,
            maxRuns: 2,
        });

    if ((seen.etcd === "starting" || seen.etcd === "unhealthy") && !want.force)
        return pending(`it must leave etcd first, but its etcd is ${seen.etcd}`);
    const { self, others = [] } = seen.membership ?? {};
    // The last member cannot leave, and need not.
    if (self && others.length > 0) return step("leave etcd", (api, attempt) => leave(api, self, others, attempt));

    return step("reset it", async (api, { notes }) => {
        const { left } = notes;
        const members = left ? await api.peer(left.witness).etcdMembers() : [];
        if (members.some(({ id }) => id === left?.id))
            throw new PassingError(`${left?.witness} still lists it in etcd`);
        notes.isResetting = true;
        // A graceful reset drains the node, which takes a cluster that outlives it.
        await api.resetToMaintenance(seen.etcd ? left !== undefined : seen.stage === "running");
        notes.endingBoot = seen.bootId;
    });
}

async function leave(api: NodeApi, self: Member, others: Member[], { notes }: MachineAttempt): Promise<void> {
    notes.left = { id: self.id, witness: hostOf(await requireSpareForLeaving(api, others)) };
    await api.leaveEtcd();
}
