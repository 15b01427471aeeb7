import assert from "node:assert/strict";
import { storagePool } from "../../../providers/juju/resources/storage-pool";
import { Driver } from "../../support/driver";
import { jujuLifecycle, onEachVersion } from "../../support/juju/suites";

describe("juju.StoragePool", () => {
    jujuLifecycle(storagePool);

    onEachVersion(({ isJuju4, stage }) => {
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
