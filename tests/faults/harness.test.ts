import assert from "node:assert/strict";
import { settled } from "../../providers/core/verdict";
import { Lie, OPERATIONS, rehearse, runCase } from "../support/faults/harness";
import { volumeSubject } from "../support/libvirt/storage-subjects";

/** The same resource with confirmation switched off: a write that it has sent counts as done. */
function trusting(definition) {
    const trust = (judge) => (want, seen, attempt) => {
        const verdict = judge(want, seen, attempt);
        const sent = (attempt.notes.sent ??= new Set());
        if (verdict.kind !== "act") return verdict;
        return sent.has(verdict.step)
            ? settled()
            : { ...verdict, run: (client) => (sent.add(verdict.step), verdict.run(client)) };
    };
    return { ...definition, judge: trust(definition.judge), judgeRemoval: trust(definition.judgeRemoval) };
}

describe("the fault harness", () => {
    const writes = { create: "volumes.create", update: "volumes.resize", delete: "volumes.remove" };
    for (const operation of OPERATIONS) {
        it(`finds the lie in an unconfirmed ${operation}, and none in a confirmed one`, async () => {
            const subject = { ...volumeSubject, definition: trusting(volumeSubject.definition) };
            const cases = await rehearse(subject, operation);
            const dropped = cases.find(
                ({ fault, request }) => fault === "drop request" && request === writes[operation],
            );
            await assert.rejects(runCase(subject, dropped, false), Lie);
            assert.ok(await runCase(volumeSubject, dropped, false));
        });
    }
});
