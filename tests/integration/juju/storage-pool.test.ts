import assert from "node:assert/strict";
import { storagePool } from "../../../providers/juju/resources/storage-pool";
import { Driver } from "../../support/driver";
import { jujuLifecycle, onEachVersion } from "../../support/juju/suites";

describe("juju.StoragePool", () => {
    jujuLifecycle(storagePool);

    onEachVersion(({ isJuju4, stage }) => {
        it("says how to go on when the pool to adopt has another provider", async () => {
            const { connection, model } = await stage();
            const args = { connection, model, name: "fast", provider: "tmpfs" };
            await new Driver(storagePool).up(args);
            const heir = new Driver(storagePool, { name: "heir" });
            await assert.rejects(
                heir.up({ ...args, provider: "rootfs", adopt: true }),
                /its provider is tmpfs, not rootfs\. Declare that provider/,
            );
            assert.equal(await heir.up({ ...args, adopt: true }), "create");
        });

        if (!isJuju4) return;
        it("says that it can be neither changed nor removed", async () => {
            const { connection, model } = await stage();
            const [resource, args] = [new Driver(storagePool), { connection, model, provider: "tmpfs" }];
            await resource.up(args);
            assert.match(
                await resource.foresee({ ...args, attributes: { tier: "gold" } }),
                /^warning: Juju 4 can neither/,
            );
            await assert.rejects(resource.preview({ ...args, provider: "rootfs" }), /Juju 4 can neither/);
            await resource.destroy();
            assert.match(resource.printed.at(-1), /stays until its model goes/);
        });
    });
});
