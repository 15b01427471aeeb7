import assert from "node:assert/strict";
import { writeDocuments } from "../../../providers/talos/config/documents";
import { readBundle } from "../../../providers/talos/pki/bundle";
import { readKey } from "../../../providers/talos/pki/certificates";
import { secrets } from "../../../providers/talos/resources/secrets";
import { Driver } from "../../support/driver";
import { lifecycleSuite } from "../../support/lifecycle";
import { bundle } from "../../support/talos/fixtures";
import { secretsSubject } from "../../support/talos/subjects";

lifecycleSuite(secretsSubject);

describe("talos.Secrets", () => {
    it("keeps its bundle, contract and Kubernetes through every update", async () => {
        const resource = new Driver(secrets);
        await resource.up({ talosVersion: "v1.7.7" });
        const { bundle } = resource.outputs;
        assert.equal(readKey(readBundle(bundle).certs.k8sserviceaccount.key).asymmetricKeyDetails.modulusLength, 4096);
        assert.equal(await resource.up({ talosVersion: "v1.8.4" }), "same");
        assert.equal(await resource.up({ talosVersion: "v1.8.4", allowDataLoss: true }), "update");
        await resource.refresh();
        const { outputs } = resource;
        assert.deepEqual([outputs.bundle, outputs.contract, outputs.kubernetesVersion], [bundle, "v1.7", "v1.30.5"]);
    });

    it("takes an existing bundle, and gives it up only with allowDataLoss", async () => {
        const resource = new Driver(secrets);
        const [talosVersion, text] = ["v1.6.6", writeDocuments([bundle])];
        await resource.up({ talosVersion, bundle: text });
        assert.equal(await resource.up({ talosVersion, bundle: `# saved\r\n${text}` }), "same");
        await resource.up({ talosVersion, contract: "v1.5" });
        assert.equal(resource.outputs.bundle, text);

        const other = new Driver(secrets);
        await other.up({ talosVersion });
        await assert.rejects(
            other.up({ talosVersion, bundle: text }),
            /bundle: this change would replace .*allowDataLoss/,
        );
    });

    it("is read with get from its bundle", async () => {
        const get = (args: object) => new Driver(secrets).get("any", { bundle: writeDocuments([bundle]), ...args });
        assert.equal((await get({ talosVersion: "v1.6.6" })).kubernetesVersion, "v1.29.2");
        await assert.rejects(get({}), /give talosVersion/);
    });

    it("refuses in preview an unsupported pair and a damaged bundle", async () => {
        const preview = (args: object) => new Driver(secrets).preview({ talosVersion: "v1.6.6", ...args });
        await assert.rejects(preview({ kubernetesVersion: "1.30.0" }), /runs Kubernetes 1\.24 to 1\.29/);
        const damaged = writeDocuments([bundle]).replace(bundle.certs.k8s.crt, "bm8=");
        await assert.rejects(
            preview({ bundle: damaged }),
            /line 14, column 10: certs\.k8s\.crt is not a PEM certificate/,
        );
    });
});
