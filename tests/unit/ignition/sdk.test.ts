import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { fromButane, fromButaneOutput } from "../../../sdk/ignition";
import { header } from "../../support/ignition/samples";
import { ROOT } from "../../support/paths";
import { run } from "../../support/processes";

const node = (script: string) => run(process.execPath, ["--require", "tsx/cjs", "-e", script], { cwd: ROOT });
const valueOf = (output: pulumi.Output<string>) => new Promise<string>((resolve) => output.apply(resolve));

describe("ignition", () => {
    it("gives Ignition JSON as text", () => {
        assert.equal(fromButane(header("1.1.0", "flatcar")), '{"ignition":{"version":"3.4.0"}}');
        assert.match(fromButane(header(), { pretty: true }), /^{\n {2}"ignition"/);
    });

    it("fails with an error that Pulumi prints without a stack", () => {
        assert.throws(() => fromButane(`${header()}stroage:`, { strict: true }), pulumi.RunError.isInstance);
    });

    it("waits for inputs, and keeps a secret snippet secret", async () => {
        const snippet = pulumi.interpolate`passwd: { users: [{ name: core, password_hash: ${pulumi.secret("hash")} }] }`;
        const config = fromButaneOutput(Promise.resolve(header()), { snippets: [snippet] });
        assert.equal(JSON.parse(await valueOf(config)).passwd.users[0].passwordHash, "hash");
        assert.equal(await pulumi.isSecret(config), true);
        assert.equal(await pulumi.isSecret(fromButaneOutput(header())), false);
    });

    it("loads the translator on first use, and logs warnings", async () => {
        const printed = await node(`
            console.warn = console.log;
            const { fromButane } = require("./sdk/ignition");
            console.log("loaded:", Object.keys(require.cache).some((file) => /node_modules.(yaml|fflate)./.test(file)));
            fromButane(${JSON.stringify(`${header()}stroage:`)});`);
        assert.match(printed, /loaded: false\n.*warning.*line 3, column 1: unknown key "stroage"/s);
    });
});
