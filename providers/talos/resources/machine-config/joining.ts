/** Makes room in etcd for a control plane that takes the place of a lost one. */
import { interrupts, type Harm } from "../../../core/harm";
import { act, pending, type Verdict } from "../../../core/verdict";
import { MINUTE } from "../../../util/time";
import type { Member } from "../../client/messages";
import { requireSpareForLeaving } from "../../cluster/etcd";
import type { StaleMember } from "../../cluster/roll-call";
import type { TalosClient } from "../../system";
import { controlPlaneLock } from "./goal";
import type { MachineAttempt, MachineShape, MachineView, Want } from "./shape";
import { ADDRESSES, snapshotFirst } from "./writes";

/** Long enough that a dropped packet or a restart of its API does not count. */
export const GONE_AFTER = MINUTE / 2;

/** The other members have all that it had. */
export const harmOfEvicting = ({ hostname }: Member): Harm =>
    interrupts(`remove the member "${hostname}" from etcd, if it is wiped or still does not answer`, {
        askedBy: ["config", "controlPlanes", ...ADDRESSES],
    });

export function judgeStale(want: Want, stale: StaleMember, { notes, elapsed }: MachineView): Verdict<MachineShape> {
    const { member, isWiped, witness } = stale;
    if (!isWiped && elapsed - (notes.silent?.since ?? elapsed) < GONE_AFTER)
        return pending(`the member "${member.hostname}" of etcd does not answer, and is about to be removed`);
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client.visit({ ...want, node: witness }, async (api) => {
            const members = await api.etcdMembers();
            // Talos itself removes one that has the joining node's name.
            if (!members.some(({ id }) => id === member.id)) return;
            const remaining = members.filter(({ id, isLearner }) => id !== member.id && !isLearner);
            await requireSpareForLeaving(api, remaining);
            await snapshotFirst(api, want, attempt);
            await api.removeFromEtcd(member.id);
        });
    const options = { harm: harmOfEvicting(member), lock: controlPlaneLock(want) };
    return act(`remove the stale member "${member.hostname}" from etcd`, run, options);
}
