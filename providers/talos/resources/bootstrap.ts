import type { Attempt, Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { adopt } from "../../core/fields";
import { act, pending, settled } from "../../core/verdict";
import { ConfirmedError, messageOf, PassingError } from "../../util/errors";
import { MINUTE, SECOND } from "../../util/time";
import * as z from "../../util/zod";
import { address } from "../client/address";
import type { NodeApi } from "../client/node-api";
import { etcdStateOf, membershipOf } from "../cluster/etcd";
import { inspectConfig } from "../config/inspect";
import { targetFields } from "../connection";
import { authorityOf } from "../pki/login";
import { talos, type TalosClient } from "../system";

export const bootstrapInputs = z.strictObject({
    ...targetFields,
    peers: z.array(address).default([]),
    waitForPeers: z.boolean().default(false),
    adopt,
});

type Want = z.output<typeof bootstrapInputs>;

interface BootstrapShape extends Shape {
    want: Want;
    /** An etcd that the node or one of its peers has. */
    seen: { members: string[]; awaited?: string };
    outputs: { members: string[] };
    client: TalosClient;
    notes: {
        /** The node's boot at the last reading, unless its etcd had failed. */
        preparesIn: string;
        /** The boot in which the node accepted the bootstrap. */
        acceptedIn: string;
    };
}

/** One node's part in etcd. */
type Part =
    | { is: "in maintenance" | "a worker" }
    | { is: "without etcd"; preparesIn?: string }
    | { is: "in etcd"; members: string[]; awaited?: string };

interface Answer {
    peer: string;
    part: Part;
}

export const bootstrap: Definition<BootstrapShape> = {
    token: "talos:Bootstrap",
    noun: "etcd on",
    system: talos,
    inputs: bootstrapInputs,
    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE },
    identity: { key: ({ node }) => node, locate: (node) => ({ node }) },

    observe: (client, want, attempt) => observe(client, want, attempt, true),
    observeFor: { get: observe, refresh: observe },
    judge(want, seen, { notes: { preparesIn, acceptedIn } }) {
        if (seen) return seen.awaited ? pending(seen.awaited) : settled();
        // Each further request would cancel the download.
        if (acceptedIn && acceptedIn === preparesIn)
            return pending("it accepted the request, and is pulling etcd's image");
        const run = async (client: TalosClient, { notes }: Attempt<BootstrapShape>) => {
            notes.acceptedIn = await client.visit(want, async (api) => {
                const bootId = await api.bootId();
                await api.bootstrap();
                return bootId;
            });
        };
        return act("bootstrap etcd", run, { lock: `etcd of ${authorityOf(want.secrets)}`, repeatAfter: 30 * SECOND });
    },
    describe: (_, { members }) => ({ members }),

    sdk: {
        outputs: { members: "plain" },
        sample: ({ node, peers = [] }) => ({
            members: [...new Set([node, ...peers])].map((_, at) => `talos-cp-${at + 1}`),
        }),
    },
};

/** Absence is proved only when the node and every peer have said that they hold no etcd data. */
async function observe(client: TalosClient, want: Want, attempt: Attempt<BootstrapShape>, isWriting = false) {
    const own = await partOf(client, want, want.node);
    if (own.is === "a worker") throw new ConfirmedError("it is a worker. Only a control plane can be bootstrapped");
    attempt.notes.preparesIn = own.is === "without etcd" ? own.preparesIn : undefined;

    if (own.is === "in maintenance" && isWriting) throw new PassingError("it is in maintenance, and has no config yet");
    if (own.is === "in etcd" && (own.awaited || !want.waitForPeers || !isWriting)) return own;

    const peers = await askPeers(client, want, want.peers);
    if (own.is === "in etcd") {
        const late = peers.find(({ part }) => part.is !== "in etcd" || part.awaited);
        return { members: own.members, awaited: late && `the peer ${late.peer} has not yet joined` };
    }
    const hasEtcd = ({ part }: Answer) => part.is === "in etcd";
    const answers = peers.some(hasEtcd) ? peers : await askPeers(client, want, formerPeers(want, attempt));
    for (const { peer, part } of answers) {
        if (part.is !== "in etcd") continue;
        if (!attempt.before && !attempt.resumed && !want.waitForPeers) {
            throw new ConfirmedError(
                `its peer ${peer} has etcd already, so a bootstrap would start a second cluster. Nothing was changed. ` +
                    `The node joins by itself: run the command again once it has, or name ${peer} as the node`,
            );
        }
        return { members: part.members, awaited: `it has not yet joined the etcd of its peer ${peer}` };
    }
    return undefined;
}

/** When every control plane is swapped for a new one at once, only the old ones know of the cluster. */
function formerPeers({ peers }: Want, { before }: Attempt<BootstrapShape>): string[] {
    const former = before ? [before.inputs.node, ...before.inputs.peers] : [];
    return [...new Set(former)].filter((peer) => peer !== undefined && !peers.includes(peer));
}

function askPeers(client: TalosClient, want: Want, peers: string[]): Promise<Answer[]> {
    const ask = async (peer: string) => {
        try {
            return { peer, part: await partOf(client, want, peer) };
        } catch (error) {
            const Failure = error instanceof PassingError ? PassingError : ConfirmedError;
            throw new Failure(`its peer ${peer} cannot be asked whether it has etcd: ${messageOf(error)}`);
        }
    };
    return Promise.all(peers.filter((peer) => peer !== want.node).map(ask));
}

async function partOf(client: TalosClient, want: Want, node: string): Promise<Part> {
    const found = await client.probe({ ...want, node }, readPart);
    return "inMaintenanceAt" in found ? { is: "in maintenance" } : found;
}

async function readPart(api: NodeApi): Promise<Part> {
    const state = await etcdStateOf(api);
    if (state === "none") {
        const hasFailed = (await api.service("etcd"))?.state === "Failed";
        return { is: "without etcd", preparesIn: hasFailed ? undefined : await api.bootId() };
    }
    if (state === "unhealthy") return { is: "in etcd", members: [], awaited: "its etcd is not healthy" };
    if (state === "starting") {
        const config = await api.config("active");
        if (config !== undefined && !inspectConfig(config).isControlPlane) return { is: "a worker" };
        throw new PassingError(`it is ${(await api.status()).stage}, and has not started etcd yet`);
    }
    const { self, others } = await membershipOf(api);
    const members = [...(self ? [self] : []), ...others].map(({ hostname }) => hostname).sort();
    return { is: "in etcd", members, awaited: self && !self.isLearner ? undefined : "it does not yet vote in etcd" };
}
