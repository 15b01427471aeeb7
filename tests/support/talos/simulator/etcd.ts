import { randomBytes } from "node:crypto";
import type { SimulatedNode } from "./node";

/** One etcd cluster. A member stays listed until it leaves, whatever becomes of its machine. */
export class Etcd {
    readonly members = new Map<SimulatedNode, { id: bigint; hostname: string; isLearner: boolean }>();

    /** The real one has been seen to do so. */
    admitsBesideLostMembers = false;

    constructor(readonly authority: string) {}

    get voters(): SimulatedNode[] {
        return [...this.members].filter(([, { isLearner }]) => !isLearner).map(([node]) => node);
    }

    runsOn(node: SimulatedNode): boolean {
        return node.etcd === this && node.etcdService === "Running";
    }

    get hasQuorum(): boolean {
        return this.voters.filter((node) => this.runsOn(node)).length > this.voters.length / 2;
    }

    /** Only while every member is up. A wiped node takes the place of a member that has its name. */
    admits(node: SimulatedNode): boolean {
        const others = this.voters.filter((one) => one !== node || this.members.get(one).hostname !== node.hostname);
        return this.hasQuorum && (this.admitsBesideLostMembers || others.every((one) => this.runsOn(one)));
    }

    add(node: SimulatedNode): void {
        // Beyond what a JavaScript number holds.
        this.members.set(node, {
            id: randomBytes(8).readBigUInt64BE() | (1n << 63n),
            hostname: node.hostname,
            isLearner: this.members.size > 0,
        });
        node.etcd = this;
    }

    remove(node: SimulatedNode): void {
        this.members.delete(node);
        node.etcd = undefined;
        node.etcdService = "Finished";
    }
}
