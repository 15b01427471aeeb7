/** A control plane's place in etcd, and whether the cluster can do without it. */
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import type { Member } from "../client/messages";
import { isUp } from "../client/machine-status";
import type { NodeApi } from "../client/node-api";

/** `none` is proved: the node has no etcd data. While it is `starting`, that cannot be told. */
export type EtcdState = "none" | "starting" | "unhealthy" | "healthy";

const DATA_FOLDER = "/var/lib/etcd";
/** Before these states, the volume with the data may not be mounted. */
const PAST_MOUNTING = ["Preparing", "Finished", "Failed"];

export async function etcdStateOf(api: NodeApi): Promise<EtcdState> {
    const service = await api.service("etcd");
    if (service?.state === "Running") return service.health?.healthy ? "healthy" : "unhealthy";
    if (!service || !PAST_MOUNTING.includes(service.state)) return "starting";
    if ((await api.filesIn(DATA_FOLDER)).length > 0) return "unhealthy";
    // On its way down, a node unmounts the volume and still answers. It never comes back up in the same boot.
    return isUp(await api.status()) ? "none" : "starting";
}

export interface Membership {
    self: Member | undefined;
    /** The other members that vote. */
    others: Member[];
}

export async function membershipOf(api: NodeApi): Promise<Membership> {
    const [id, members] = [await api.etcdMemberId(), await api.etcdMembers()];
    return {
        self: members.find((member) => member.id === id),
        others: members.filter((member) => member.id !== id && !member.isLearner),
    };
}

export const hostOf = ({ peerUrls: [url] }: Member): string => new URL(url ?? "").hostname.replace(/^\[|\]$/g, "");

/** As another control plane finds it. */
export const stateOfMember = (api: NodeApi, member: Member): Promise<EtcdState | `silent (${string})`> =>
    etcdStateOf(api.peer(hostOf(member))).catch((error) => `silent (${messageOf(error)})` as const);

/** The members that answer that they are healthy, and in words those that do not. */
async function poll(api: NodeApi, members: Member[]): Promise<{ healthy: Member[]; complaints: string[] }> {
    const result = { healthy: [] as Member[], complaints: [] as string[] };
    for (const member of members) {
        const state = await stateOfMember(api, member);
        if (state === "healthy") result.healthy.push(member);
        else result.complaints.push(`etcd on ${member.hostname} is ${state}`);
    }
    return result;
}

/** Throws unless every other member is healthy, and they make a quorum by themselves. */
export async function requireSpareForReboot(api: NodeApi): Promise<void> {
    const { self, others } = await membershipOf(api);
    if (!self) return;
    // Only the boot in which it was added promotes a learner.
    if (self.isLearner) throw new PassingError("it does not yet vote in etcd, and never would after a reboot");
    if (others.length === 1) {
        throw new ConfirmedError(
            "etcd has two members, and loses its quorum while either reboots. Add a third control plane, or set " +
                "force: true to accept the outage",
        );
    }
    const { complaints } = await poll(api, others);
    if (complaints.length > 0) throw new PassingError(`a reboot now would risk the quorum: ${complaints.join("; ")}`);
}

/** A member that will be there afterwards. Throws unless those that remain make a quorum. */
export async function requireSpareForLeaving(api: NodeApi, others: Member[]): Promise<Member> {
    const { healthy, complaints } = await poll(api, others);
    if (healthy[0] && healthy.length > others.length / 2) return healthy[0];
    throw new PassingError(`leaving now would cost the quorum: ${complaints.join("; ")}`);
}
