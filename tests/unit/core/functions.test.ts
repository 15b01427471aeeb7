import assert from "node:assert/strict";
import { ConfirmedError } from "../../../providers/util/errors";
import { parseArguments } from "../../../providers/util/parse";
import * as z from "../../../providers/util/zod";
import { call } from "../../../sdk/core/functions";

describe("a pure function's error", () => {
    it("has no stack trace for Pulumi to print when it comes from inside an output", () => {
        const refuse = () => {
            throw new ConfirmedError("size: is required");
        };
        assert.throws(() => call(refuse), { message: "size: is required", stack: "size: is required" });
    });

    it("lists ten problems, and counts the rest", () =>
        assert.throws(
            () => parseArguments("f", z.strictObject({}), { ..."x".repeat(25).split("") }),
            /; 9: is not a known property; and 15 more$/,
        ));
});
