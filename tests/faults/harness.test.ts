import assert from "node:assert/strict";
import { settled } from "../../providers/core/verdict";
import { Lie, OPERATIONS, rehearse, runCase } from "../support/faults/harness";
import { volumeSubject } from "../support/libvirt/storage-subjects";

/** The same resource with confirmation switched off: a write that it has sent counts as done. */
function trusting(definition) {
    const trust = (judge) => (want, seen, view) => {
        const verdict = judge(want, seen, view);
        if (verdict.kind !== "act") return verdict;
        const run = (client, attempt) => ((attempt.notes[verdict.step] = "sent"), verdict.run(client, attempt));
        return view.notes[verdict.step] ? settled() : { ...verdict, run };
    };
    const removal = { ...definition.removal, judge: trust(definition.removal.judge) };
    return { ...definition, judge: trust(definition.judge), removal };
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
