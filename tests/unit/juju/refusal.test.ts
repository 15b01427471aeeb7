import assert from "node:assert/strict";
import { BusyError, NameTakenError, PassingError } from "../../../providers/util/errors";
import { errorFrom, Refusal, unlessMissing } from "../../../providers/juju/client/refusal";

describe("juju: a controller's errors", () => {
    const cases = [
        [PassingError, "upgrade in progress", "upgrade in progress"],
        [PassingError, 'cannot add relation "a:db b:db": application "a" is dying'],
        [BusyError, "model 0f1e did not appear in cache timeout"],
        [PassingError, "machine 0 is pending, please retry when started"],
        [PassingError, "empty id not valid", "not valid"],
        [PassingError, 'cannot add application "a": charm "ch:amd64/client-10" not found', "not found"],
        [Refusal, 'charm "nope" not found', "not found"],
        [NameTakenError, 'model "a" is there', "already exists"],
        [NameTakenError, 'application "a" already exists'],
        [Refusal, "permission denied", "unauthorized access"],
    ] as const;
    for (const [kind, message, code] of cases) {
        it(`reads "${message}" as a ${kind.name}`, () => {
            const error = errorFrom({ message, code });
            assert.equal(error.constructor, kind);
            assert.equal(error.message, message);
        });
    }

    const failing = (message: string, code?: string) => unlessMissing(Promise.reject(errorFrom({ message, code })));

    it("takes an object for missing by the code, or by the text where there is no code", async () => {
        assert.equal(await failing("no such model", "model not found"), undefined);
        assert.equal(await failing('offer "a" not found'), undefined);
    });

    it("does not take a refusal for a missing object because of its text", () =>
        assert.rejects(failing("permission not found", "unauthorized access"), Refusal));
});
