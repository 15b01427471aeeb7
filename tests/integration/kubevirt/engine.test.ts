import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { providerOf, Stack } from "../../support/engine";
import { base64 } from "../../support/kubevirt/api-server";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { customResource } from "../../support/kubevirt/crds";
import { configMap, machineSpec, route, volumeSpec } from "../../support/kubevirt/objects";
import { startProxy, tooManyRequests } from "../../support/kubevirt/proxy";
import { until } from "../../support/processes";
import { EDITS, HARMLESS, specOf } from "./drift-cases";

const json = (value: unknown) => JSON.stringify(value);
const machine = (name: string, spec: object, more = {}) =>
    `new kubevirt.VirtualMachine("${name}", ${json({ metadata: { name }, spec, ...more })});`;
const withRoot = (source: object) => machineSpec(({ instance }) => (instance.volumes[0] = { name: "root", ...source }));

async function stackOf(program: string) {
    const cluster = await sharedCluster();
    return {
        cluster,
        stack: await Stack.create({ program, config: { "kubernetes:kubeconfig": cluster.server.kubeconfigFile } }),
    };
}

describe("KubeVirt under the engine", function () {
    this.timeout(300_000);
    afterEach(async () => void ((await sharedCluster()).behaviour = { minor: 9 }));

    it("sees no change in what is harmless, and repairs each edit @long", async () => {
        const cases = [
            ...Object.values(HARMLESS).map((one, at) => ({ ...one, name: `harmless-${at}` })),
            ...Object.values(EDITS).map((one, at) => ({ ...one, name: `edited-${at}` })),
        ];
        const { cluster, stack } = await stackOf(cases.map((one) => machine(one.name, specOf(one))).join("\n"));
        cluster.behaviour.macsByName = Object.fromEntries(cases.map(({ name, macs }) => [name, macs]));
        await stack.up();
        const edited = cases.map(({ name }) => name).filter((name) => name.startsWith("edited"));
        const specs = () => Promise.all(edited.map(async (name) => (await cluster.get("vm", name)).spec));
        const before = await specs();
        for (const { name, edit } of cases) if (edit) await cluster.edit("vm", name, edit);

        const { steps, output } = await stack.up("--refresh");
        assert.deepEqual(
            [...new Set(steps)].sort(),
            edited.map((name) => `update ${name}`),
        );
        assert.match(output, /domain\.cpu\.cores is set by the field manager "someone-else"/);
        assert.deepEqual(await specs(), before);
    });

    it("gives the cluster's message for each failure, and then finishes the same objects @long", async () => {
        const url = "https://images.test/moved.qcow2";
        const specs = {
            unschedulable: machineSpec(({ instance }) => (instance.nodeSelector = { disk: "fast" })),
            unclaimed: withRoot({ persistentVolumeClaim: { claimName: "coming" } }),
            unpulled: withRoot({ containerDisk: { image: "registry.test/private" } }),
            crashing: withRoot({ containerDisk: { image: "registry.test/broken" } }),
        };
        const program = (failAfter: string) => `
            ${Object.entries(specs)
                .map(([name, spec]) => machine(name, spec, { failAfter }))
                .join("\n")}
            new kubevirt.DataVolume("import", ${json({ spec: volumeSpec("1Gi", { http: { url } }), failAfter })});`;
        const { cluster, stack } = await stackOf(program("500ms"));
        const { cdi, virt } = cluster;
        cdi.missingUrls.add(url);
        virt.missingImages.add("registry.test/private");
        virt.crashingImages.add("registry.test/broken");

        const { output } = await stack.fail("up", /kept in state/, "--continue-on-error");
        assert.match(output, /"unschedulable": it does not start: ErrorUnschedulable .*0\/1 nodes are available/);
        assert.match(output, /"unclaimed": it does not start: ErrorPvcNotFound .*PVC default\/coming does not exist/);
        assert.match(
            output,
            /"unpulled": it does not start: ImagePullBackOff .*Back-off pulling image "registry.test\/private"/,
        );
        assert.match(output, /"crashing": it does not start: CrashLoopBackOff \(\d failed starts/);
        assert.match(output, /"import-\w+": it cannot be filled: .*got 404/);
        const uids = () =>
            stack
                .resources()
                .map(({ outputs }) => outputs.uid)
                .sort();
        const before = uids();

        [cdi.missingUrls, virt.missingImages, virt.crashingImages].forEach((all) => all.clear());
        virt.nodeLabels.disk = "fast";
        cdi.retryAll();
        await cluster.server.call("POST", route("dv"), {
            apiVersion: "cdi.kubevirt.io/v1beta1",
            kind: "DataVolume",
            metadata: { name: "coming" },
            spec: volumeSpec(),
        });
        stack.setProgram(program("1m"));
        assert.deepEqual((await stack.up()).changes, { update: 5 });
        assert.deepEqual(uids(), before);
        for (const name of Object.keys(specs)) assert.equal((await cluster.get("vm", name)).status.ready, true);
    });

    it("orders a file's objects, keeps secrets, and takes a kubeconfig that is unknown in preview @long", async () => {
        const inShop = (object) => ({ ...object, metadata: { ...object.metadata, namespace: "shop" } });
        const secret = inShop({
            apiVersion: "v1",
            kind: "Secret",
            metadata: { name: "login" },
            stringData: { password: "hunter2-hunter2" },
        });
        const objects = [
            inShop({ apiVersion: "shop.test/v1", kind: "Cart", metadata: { name: "first" }, spec: { items: 2 } }),
            { apiVersion: "v1", kind: "List", items: [secret] },
            customResource("shop.test", "Cart"),
            { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
        ];
        const spec = machineSpec(({ instance }) => {
            instance.volumes[0] = { name: "root", dataVolume: { name: "later" } };
            instance.volumes[1] = { name: "scratch", cloudInitNoCloud: { userData: "password: swordfish-swordfish" } };
        });
        const cluster = await sharedCluster();
        const stack = await Stack.create({
            program: `
                const text = require("fs").readFileSync(${json(cluster.server.kubeconfigFile)}, "utf8");
                const first = new kubevirt.Manifest("first", { manifest: ${json(stringify(configMap()))}, connection: { kubeconfig: text } });
                const connection = { kubeconfig: first.uid.apply(() => text) };
                new kubevirt.Manifests("shop", { files: ["shop.yaml"], connection, waitFor: { Namespace: { fields: { "status.phase": "Active" } } } });
                const vm = new kubevirt.VirtualMachine("vm", { spec: ${json(spec)}, connection, waitForAddress: true });
                const volume = new kubevirt.DataVolume("later", { metadata: { name: "later" }, spec: ${json(volumeSpec("1Gi", undefined, "late"))}, connection });
                exports.address = vm.address;
                exports.found = kubevirt.getVirtualMachineOutput({ name: vm.name, connection }).address;
                exports.size = kubevirt.getDataVolumeOutput({ name: vm.ready.apply(() => "later"), connection }).capacity;
                exports.read = kubevirt.VirtualMachine.get("read", vm.id, { connection }).uid;`,
        });
        writeFileSync(
            path.join(stack.folder, "shop.yaml"),
            `\uFEFF${objects.map((one) => `---\n# a comment\n${stringify(one)}`).join("")}---\n`.replaceAll(
                "\n",
                "\r\n",
            ),
        );

        const preview = await stack.preview("--diff");
        assert.deepEqual(preview.changes, { create: 7 });
        const { steps, output } = await stack.up("--parallel=1");
        const isBefore = (one: string, other: string) =>
            steps.includes(`create ${one}`) && steps.indexOf(`create ${one}`) < steps.indexOf(`create ${other}`);
        assert.ok(isBefore("shop/Namespace/shop", "shop/Secret/shop/login"), steps.join());
        assert.ok(isBefore("shop/CustomResourceDefinition/carts.shop.test", "shop/Cart/shop/first"), steps.join());
        assert.ok(isBefore("later", "vm"), steps.join());

        const { address, found, size, read } = await stack.outputs();
        assert.deepEqual([found, size, read], [address, "1138166334", stack.resource("vm").outputs.uid]);

        await cluster.server.call("PATCH", route("secret", "login", "shop"), {
            stringData: { password: "changed-changed" },
        });
        const refresh = await stack.refresh("--diff");
        assert.deepEqual(refresh.steps, ["update shop/Secret/shop/login"]);
        const shown = [preview.output, output, refresh.output, stack.stateText()].join();
        for (const hidden of [
            "hunter2-hunter2",
            "changed-changed",
            "swordfish-swordfish",
            cluster.server.tokens.admin,
        ]) {
            assert.ok(!shown.includes(hidden) && !shown.includes(base64(hidden)), `${hidden} is shown`);
        }
    });

    it("waits through 429s and a restart of the API server @long", async () => {
        const cluster = await sharedCluster();
        const proxy = await startProxy(cluster);
        let requests = 0;
        proxy.intercept = () => (++requests % 3 === 0 ? tooManyRequests() : undefined);
        const program = machine("patient", machineSpec(), { connection: proxy.connection });
        const stack = await Stack.create({ program });
        cluster.virt.hold("patient");
        const running = stack.start("up");
        const { metadata } = await until("the VM", () => cluster.get("vm", "patient"), 60_000);

        await cluster.server.crash();
        await cluster.server.boot();
        cluster.virt.release("patient");
        const { code, output } = await running.outcome;
        assert.equal(code, 0, output);
        const { uid, ready } = stack.resource("patient").outputs;
        assert.deepEqual([uid, ready], [metadata.uid, true]);
    });

    it("leaves someone else's object alone, and names an unknown field @long", async () => {
        const { cluster, stack } = await stackOf(`
            new kubevirt.Manifest("taken", ${json({ manifest: configMap("theirs", { by: "us" }) })});
            new kubevirt.Manifest("misspelt", ${json({ manifest: { ...configMap("misspelt"), dta: {} } })});`);
        await cluster.server.kubectl(["create", "configmap", "theirs", "--from-literal=by=them"]);
        const before = await cluster.get("cm", "theirs");
        const { output } = await stack.fail("up", /already exists.*adopt: true/, "--continue-on-error");
        assert.match(output, /\.dta: field not declared in schema/);
        assert.deepEqual([await cluster.get("cm", "theirs"), stack.resources()], [before, []]);
    });

    it("finishes the VM of a provider that was killed, under the name that it drew @long", async () => {
        const { cluster, stack } = await stackOf(
            `new kubevirt.VirtualMachine("killed", { spec: ${json(withRoot({ containerDisk: { image: "registry.test/slow" } }))} });`,
        );
        const made = async () =>
            (await cluster.list("vm")).map(({ metadata }) => metadata).filter(({ name }) => name.startsWith("killed"));
        cluster.virt.missingImages.add("registry.test/slow");
        const running = stack.start("up");
        const { uid } = await until("the VM", async () => (await made())[0]);
        process.kill(await providerOf(running), "SIGKILL");
        assert.notEqual((await running.outcome).code, 0);

        cluster.virt.missingImages.clear();
        await stack.up();
        assert.deepEqual(
            (await made()).map((one) => [one.uid, one.labels]),
            [[uid, undefined]],
        );
    });
});
