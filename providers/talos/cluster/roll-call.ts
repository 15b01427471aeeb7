/** What the other control planes know of a node that has no place in etcd. */
import { ConfirmedError } from "../../util/errors";
import { splitAddress } from "../client/address";
import type { Target } from "../client/client";
import type { Member } from "../client/messages";
import type { NodeApi } from "../client/node-api";
import type { TalosClient } from "../system";
import { etcdStateOf, hostOf, stateOfMember } from "./etcd";

export interface Peerage extends Target {
    /** All of the cluster's, or none if they were not declared. */
    controlPlanes: string[];
}

export const peersOf = ({ node, controlPlanes }: Peerage): string[] => controlPlanes.filter((peer) => peer !== node);

/** A member that is down for good. It counts against the quorum, and may keep others from joining. */
export interface StaleMember {
    member: Member;
    /** Its machine answers, and has no data of etcd. Otherwise it is silent. */
    isWiped: boolean;
    /** The address of a healthy control plane. */
    witness: string;
}

type Answer = { peer: string } & ({ memberId: string } | { is: "without etcd" | "in doubt" });

const orNothing = (error: unknown) => {
    if (!(error instanceof ConfirmedError)) throw error;
};

async function ask(client: TalosClient, target: Target, peer: string): Promise<Answer> {
    const read = async (api: NodeApi): Promise<Answer> => {
        const state = await etcdStateOf(api);
        if (state === "healthy") return { peer, memberId: await api.etcdMemberId() };
        return { peer, is: state === "none" ? "without etcd" : "in doubt" };
    };
    const found = await client.probe({ ...target, node: peer }, read).catch(orNothing);
    if (!found) return { peer, is: "in doubt" };
    return "inMaintenanceAt" in found ? { peer, is: "without etcd" } : found;
}

async function callRoll(client: TalosClient, target: Peerage) {
    const answers = await Promise.all(peersOf(target).map((peer) => ask(client, target, peer)));
    const members = answers.filter((answer) => "memberId" in answer);
    return {
        witness: members[0]?.peer,
        claimed: members.map(({ memberId }) => memberId),
        isComplete: !answers.some((answer) => "is" in answer && answer.is === "in doubt"),
    };
}

/** Nothing if no peer has a healthy etcd. A member is stale only if every peer has said that it is not its own. */
export async function etcdToJoin(client: TalosClient, target: Peerage): Promise<{ stale?: StaleMember } | undefined> {
    const { witness, claimed, isComplete } = await callRoll(client, target);
    if (!witness || !isComplete) return witness ? {} : undefined;
    return client.visit({ ...target, node: witness }, async (api) => {
        for (const member of await api.etcdMembers()) {
            if (member.isLearner || claimed.includes(member.id)) continue;
            const state = await stateOfMember(api, member);
            if (state === "none" || state.startsWith("silent"))
                return { stale: { member, isWiped: state === "none", witness } };
        }
        return {};
    });
}

/** The members that no declared control plane claims. None of them is asked, since it may never answer. */
export async function unclaimedMembers(client: TalosClient, target: Peerage): Promise<Member[]> {
    const { witness, claimed } = await callRoll(client, target);
    const members = witness ? await client.visit({ ...target, node: witness }, (api) => api.etcdMembers()) : [];
    return members.filter(({ id, isLearner }) => !isLearner && !claimed.includes(id));
}

/** Whether each member of etcd is another control plane. */
export async function hasLeftEtcd(client: TalosClient, target: Peerage): Promise<boolean> {
    const { witness, claimed } = await callRoll(client, target);
    if (!witness) return false;
    const members = await client.visit({ ...target, node: witness }, (api) => api.etcdMembers());
    return members.every(({ id }) => claimed.includes(id));
}

/** Whether etcd is whole without this node, which the other control planes cannot reach either. */
export async function isWrittenOff(client: TalosClient, target: Peerage): Promise<boolean> {
    const { witness } = await callRoll(client, target);
    const { host } = splitAddress(target.node);
    if (!witness) return false;
    return client.visit({ ...target, node: witness }, async (api) => {
        for (const member of await api.etcdMembers())
            if (hostOf(member) === host || (await stateOfMember(api, member)) !== "healthy") return false;
        return (await api.peer(host).version().catch(orNothing)) === undefined;
    });
}

/** The API servers that the node has found. There are none before there is an etcd. */
export async function apiServersKnownTo(api: NodeApi): Promise<string[]> {
    type Spec = { addresses?: unknown };
    const spec = await api.resources.spec<Spec>("controlplane", "Endpoints.kubernetes", "kube-apiserver");
    return Array.isArray(spec?.addresses) ? spec.addresses.map(String) : [];
}
