/** Ordinary steps in a row that must lose nothing. */
import assert from "node:assert/strict";
import { stackWith } from "../../support/histories/story";
import { argsFor, configFor, label, startSite, target } from "../../support/talos/fixtures";

describe("Talos: consent", () => {
    async function setStage() {
        const {
            nodes: [node],
        } = await startSite(1, { bootsFrom: "disk" });
        const declare = (name: string, more = {}) =>
            `const ${name} = new talos.MachineConfig("${name}", ${JSON.stringify(argsFor(node, {}, { onDelete: "reset", ...more }))});`;
        return { node, declare, stack: await stackWith({}) };
    }

    it("does not reset a node for its old name, when a failed run lies between", async () => {
        const { node, declare, stack } = await setStage();
        await stack.up(declare("old"));
        const { data } = node;
        const failing = `new talos.Bootstrap("bad", ${JSON.stringify(target(node))}, { dependsOn: [fresh] });`;
        await stack.refuses(/it is a worker/, declare("fresh") + failing);
        assert.match((await stack.up(declare("fresh"))).output, /"fresh" manages it too/);
        assert.ok(data && node.data === data);
    });

    it("upgrades a node that was rolled back by hand only after a refresh, not for a new label", async () => {
        const { node, declare, stack } = await setStage();
        await stack.up(declare("node"));
        node.image = { version: "v1.12.5" };
        const writes = [...node.writes];
        await stack.refuses(
            /would upgrade it from v1.12.5 to v1.12.6.*--refresh/,
            declare("node", { config: configFor(node.site, label("new")) }),
        );
        assert.deepEqual(node.writes, writes);
        await stack.up(undefined, { refresh: true });
        assert.equal(node.image.version, "v1.12.6");
    });
});
