import assert from "node:assert/strict";
import { confirm, StepLog } from "../../../providers/core/confirm";
import { act, failed, pending, settled } from "../../../providers/core/verdict";
import { ConfirmedError, PassingError } from "../../../providers/util/errors";
import { fakeClock } from "../../support/clocks";

/** Waits on these readings; the last one repeats. */
function waitOn(readings, overrides = {}) {
    const clock = fakeClock();
    const readAt = [];
    const lines = [];
    const done = confirm({
        goal: "be ready",
        timeout: 60_000,
        timeoutOption: "customTimeouts.create",
        clock,
        steps: new StepLog(clock),
        abort: new AbortController(),
        patience: () => 10_000,
        async read() {
            const reading = readings[Math.min(readAt.push(clock.now()), readings.length) - 1];
            if (reading instanceof Error) throw reading;
            return reading;
        },
        write: (verdict) => verdict.run(undefined),
        lock: async () => false,
        report: (line) => lines.push(line),
        ...overrides,
    });
    return { done, readAt, lines, clock };
}

function counted(step, outcomes = [], options = {}) {
    const write = act(
        step,
        async () => {
            const outcome = outcomes[write.runs++];
            if (outcome) throw outcome;
        },
        options,
    );
    return Object.assign(write, { runs: 0 });
}

describe("the waiter", () => {
    it("needs two settled readings in a row, the second at once", async () => {
        const { done, readAt } = waitOn([
            settled(),
            pending("no"),
            settled(),
            new PassingError("cut"),
            settled(),
            settled(),
        ]);
        await done;
        assert.equal(readAt.length, 6);
        assert.deepEqual([readAt[1], readAt[3], readAt[5]], [readAt[0], readAt[2], readAt[4]]);
    });

    it("does not hurry to read after a slow write, but confirms quickly once it shows", async () => {
        const { done, readAt } = waitOn([counted("install", [], { slow: true }), pending("installing"), settled()]);
        await done;
        const gaps = readAt.slice(1).map((at, index) => at - readAt[index]);
        assert.deepEqual(
            gaps.map((gap) => gap > 200),
            [true, true, false],
        );
    });

    it("holds a result for as long as the verdict asks", async () => {
        const { done, clock } = waitOn([settled({ holdFor: 3000 })]);
        await done;
        assert.ok(clock.now() >= 3000 && clock.now() < 3500);
    });

    it("ends at once on a final failure or a final error", async () => {
        await assert.rejects(waitOn([failed("broken"), settled()]).done, /^Error: broken$/);
        await assert.rejects(waitOn([new ConfirmedError("denied"), settled()]).done, /denied/);
    });

    it("adds up the time in a failure that has a grace period", async () => {
        const crash = failed("crashed", { grace: 2000 });
        await waitOn([crash, crash, settled()]).done;
        const { done, clock } = waitOn(Array.from({ length: 100 }, (_, at) => (at % 2 ? crash : pending("starting"))));
        await assert.rejects(done, /crashed/);
        assert.ok(clock.now() > 3000 && clock.now() < 8000);
    });

    it("names the goal, the last reading, the time and the next step on a timeout, and reports meanwhile", async () => {
        const { done, readAt, lines } = waitOn([pending("still booting")]);
        await assert.rejects(
            done,
            /after 1m waiting for it to be ready. Last reading: still booting.*customTimeouts.create/,
        );
        assert.equal(lines.length, 1);
        assert.match(lines[0], /^waiting \(10s\): still booting/);
        const pauses = readAt.slice(20).map((time, at) => time - readAt[19 + at]);
        assert.ok(Math.min(...pauses) > 200 && Math.max(...pauses) < 400 && new Set(pauses).size > 10);
    });

    it("speaks again when the reason changes, but not for a figure that moves", async () => {
        const readings = Array.from({ length: 150 }, (_, at) => pending(at < 100 ? `${at} s to boot` : "no address"));
        const { done, lines } = waitOn([...readings, settled()]);
        await done;
        assert.match(lines.join("\n"), /^waiting .* to boot\nwaiting .* no address$/);
    });

    it("reads again at once when it is woken", async () => {
        const clock = { now: () => 0, sleep: () => new Promise<void>(() => undefined) };
        const { done, readAt } = waitOn([pending("booting"), settled()], { clock, woken: async () => undefined });
        await done;
        assert.equal(readAt.length, 3);
    });

    it("gives up on a server that cannot be read, well before the timeout", async () => {
        await assert.rejects(
            waitOn([new PassingError("refused")]).done,
            /could not query the server for 1\ds: refused/,
        );
    });

    it("does not repeat a write on a stale reading", async () => {
        const write = counted("add a unit");
        await waitOn([write, write, write, settled()]).done;
        assert.equal(write.runs, 1);
    });

    it("reads again after a lost reply, and writes again only if that is still needed", async () => {
        const applied = counted("make", [new PassingError("cut")]);
        await waitOn([applied, applied, settled()]).done;
        assert.equal(applied.runs, 1);
        const lost = counted("make", [new PassingError("cut")]);
        await waitOn([...Array(12).fill(lost), settled()]).done;
        assert.equal(lost.runs, 2);
    });

    it("fails when a write is accepted again and again without effect", async () => {
        await assert.rejects(waitOn([counted("start it")]).done, /accepted the request to start it 5 times/);
    });

    it("names the step that was refused", async () => {
        await assert.rejects(waitOn([counted("start it", [new Error("no room")])]).done, /could not start it: no room/);
    });

    it("reads anew after waiting for a lock", async () => {
        const write = counted("upgrade", [], { lock: "one at a time" });
        await waitOn([write, settled()], { lock: async () => true }).done;
        assert.equal(write.runs, 0);
    });

    it("aborts a write that outlasts the timeout", async () => {
        const abort = new AbortController();
        const endless = act("upload", () => new Promise((resolve) => abort.signal.addEventListener("abort", resolve)));
        await assert.rejects(waitOn([endless], { timeout: 10, abort }).done, /still trying to upload/);
        assert.ok(abort.signal.aborted);
    });
});
