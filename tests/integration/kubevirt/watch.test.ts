import assert from "node:assert/strict";
import { Client } from "../../../providers/kubevirt/client/client";
import { atEnd } from "../../support/cleanup";
import { uniqueName } from "../../support/driver";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { configMap, route } from "../../support/kubevirt/objects";
import { startProxy } from "../../support/kubevirt/proxy";
import { until } from "../../support/processes";

const EXPIRED = JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } });

/** Operations that have long been waiting, each for a ConfigMap of its own. */
async function waiting(
    count: number,
    answerWatch: (earlier: number) => { status: number; body: string } | undefined = () => undefined,
) {
    const cluster = await sharedCluster();
    const proxy = await startProxy(cluster);
    const client = new Client({ text: proxy.connection.kubeconfig, files: [] });
    atEnd(() => client.session.close());
    const sent = { watches: 0, gets: 0 };
    proxy.intercept = (_method, url) => {
        if (url.includes("/configmaps/")) sent.gets++;
        return url.includes("watch=true") ? answerWatch(sent.watches++) : undefined;
    };
    const waits = Array.from({ length: count }, () => {
        const name = uniqueName("it");
        const waiter = { isWaiting: true, elapsed: 60_000, wakes: 0, wake: () => void waiter.wakes++ };
        return { name, waiter, read: () => client.get({ apiVersion: "v1", kind: "ConfigMap", name }, waiter) };
    });
    for (const { name } of waits) await cluster.server.call("POST", route("cm"), configMap(name));
    async function getsInOneRound(): Promise<number> {
        const before = sent.gets;
        await Promise.all(waits.map(({ read }) => read()));
        return sent.gets - before;
    }
    const quiet = () => until("a round with no request", async () => (await getsInOneRound()) === 0);
    return { cluster, sent, waits, getsInOneRound, quiet };
}

describe("a watch", () => {
    it("serves all waits for a kind, and wakes only the one whose object changes, goes or comes", async () => {
        const { cluster, sent, waits, getsInOneRound, quiet } = await waiting(5);
        const [{ name, waiter, read }, other] = waits;
        const changes = [
            [() => cluster.merge("cm", name, { data: { colour: "blue" } }), { colour: "blue" }],
            [() => cluster.remove("cm", name), undefined],
            [() => cluster.server.call("POST", route("cm"), configMap(name)), { colour: "red" }],
        ] as const;
        for (const [change, data] of changes) {
            await quiet();
            const { wakes } = waiter;
            await change();
            await until("the wake", () => waiter.wakes > wakes);
            assert.equal(await getsInOneRound(), 1);
            assert.deepEqual((await read())?.data, data);
        }
        assert.deepEqual([sent.watches, other.waiter.wakes], [1, 0]);
    });

    it("is not trusted after a write, or to confirm a result", async () => {
        const { waits, getsInOneRound, quiet } = await waiting(1);
        await quiet();
        waits[0].waiter.isWaiting = false;
        assert.deepEqual([await getsInOneRound(), await getsInOneRound()], [1, 1]);
    });

    it("begins anew when it has expired, and misses nothing meanwhile", async () => {
        const { cluster, sent, waits, quiet } = await waiting(1, (earlier) =>
            earlier === 0 ? { status: 200, body: `${EXPIRED}\n` } : undefined,
        );
        const [{ name, read }] = waits;
        await until("the first watch", async () => (await read(), sent.watches === 1));
        await cluster.merge("cm", name, { data: { colour: "blue" } });
        await quiet();
        assert.deepEqual([(await read()).data, sent.watches], [{ colour: "blue" }, 2]);
    });

    it("leaves a user who may not watch to read for themselves", async () => {
        const { sent, getsInOneRound } = await waiting(2, () => ({ status: 403, body: "forbidden" }));
        await until("the refusal", async () => (await getsInOneRound(), sent.watches === 1));
        assert.deepEqual([await getsInOneRound(), await getsInOneRound(), sent.watches], [2, 2, 1]);
    });
});
