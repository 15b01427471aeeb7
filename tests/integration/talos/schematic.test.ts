import assert from "node:assert/strict";
import { schematic } from "../../../providers/talos/resources/schematic";
import * as talos from "../../../sdk/talos";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { startSite } from "../../support/talos/fixtures";
import { schematicSubject } from "../../support/talos/subjects";

lifecycleSuite(schematicSubject);

describe("talos.Schematic", () => {
    const customization = { systemExtensions: { officialExtensions: ["siderolabs/qemu-guest-agent"] } };

    it("is replaced by other content, and registered again when the factory has lost it", async () => {
        const { factory, factoryUrl } = await startSite(0);
        const resource = new Driver(schematic);
        await resource.up({ factoryUrl });
        assert.equal(await resource.up({ factoryUrl, customization: { extraKernelArgs: [] } }), "same");
        assert.equal(await resource.up({ factoryUrl, customization }), "replace");
        assert.equal(resource.state.id, "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515");
        factory.schematics.clear();
        await resource.refresh();
        assert.equal(await resource.up({ factoryUrl, customization }), "create");
    });

    it("is read, registered and read back over one connection", async () => {
        const { factory, factoryUrl } = await startSite(0);
        let connections = 0;
        factory.server.on("connection", () => connections++);
        await new Driver(schematic).up({ factoryUrl, customization });
        assert.equal(connections, 1);
    });

    it("takes the factory's id, also from one that cannot be asked for it", async () => {
        const { factory, factoryUrl } = await startSite(0);
        Object.assign(factory, { owner: "someone", isOld: true });
        const resource = new Driver(schematic);
        await resource.up({ factoryUrl, customization });
        await resource.refresh();
        assert.deepEqual(factory.schematics.get(resource.state.id), { customization });
        assert.notEqual(resource.state.id, talos.schematicId({ customization }));
    });
});
