import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import { readObjects } from "../../../providers/kubevirt/objects/documents";
import { manifest } from "../../../providers/kubevirt/resources/manifest";
import { UNKNOWN } from "../../../providers/util/unknown";
import { Driver } from "../../support/driver";
import { base64 } from "../../support/kubevirt/api-server";
import { sharedCluster } from "../../support/kubevirt/cluster";
import { customResource } from "../../support/kubevirt/crds";
import { assertTimesOut, declare, hastyClock } from "../../support/kubevirt/declare";
import { condition, configMap, machineSpec, route } from "../../support/kubevirt/objects";
import { startProxy } from "../../support/kubevirt/proxy";
import { until } from "../../support/processes";

function deployment(name: string, edit = (_pod) => undefined) {
    const pod = {
        containers: [
            { name: "app", image: "app:1", ports: [{ containerPort: 80 }], resources: { limits: { cpu: "1000m" } } },
        ],
    };
    edit(pod);
    const labels = { app: name };
    return {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
    };
}

describe("Manifest", () => {
    it("leaves no mark, removes a field that is no longer declared, and keeps what others added", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name, { a: "1", b: "2" }) });
        assert.equal(resource.state.id, `v1:ConfigMap:default/${name}`);
        await cluster.merge("cm", name, { data: { theirs: "3" } });
        await resource.refresh();
        assert.equal(await resource.up({ manifest: configMap(name, { a: "1", b: "2" }) }), "same");
        await resource.up({ manifest: configMap(name, { a: "1" }) });
        const live = JSON.parse(await cluster.server.kubectl(["get", "configmap", name, "-o", "json"]));
        assert.deepEqual([live.data, live.metadata.labels], [{ a: "1", theirs: "3" }, undefined]);
        assert.equal((await resource.get(resource.state.id)).uid, live.metadata.uid);
        assert.equal(await resource.get("v1:ConfigMap:default/nothing"), undefined);
    });

    it("does not have the server go through all objects of its kind for each create", async () => {
        const proxy = await startProxy(await sharedCluster());
        let listings = 0;
        proxy.intercept = (_method, url) => void (listings += Number(url.includes("labelSelector")));
        const deployment = new Deployment();
        for (let made = 0; made < 10; made++) {
            const resource = new Driver(manifest, { deployment });
            await resource.up({ manifest: configMap(resource.name), connection: proxy.connection });
        }
        deployment.close();
        assert.ok(listings <= 1 + (Date.now() - deployment.startedAt) / 1000, `${listings} listings`);
    });

    it("warns of nothing when its last label goes and another's stays", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: { ...configMap(), metadata: { name, labels: { ours: "1" } } } });
        await cluster.merge("cm", name, { metadata: { labels: { theirs: "2" } } });
        await resource.up({ manifest: configMap(name) });
        assert.deepEqual([(await cluster.get("cm", name)).metadata.labels, resource.printed], [{ theirs: "2" }, []]);
    });

    it("takes an edit that only looks like the same number", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name, { memory: "1000" }) });
        await resource.up({ manifest: configMap(name, { memory: "1k" }) });
        assert.equal((await cluster.get("cm", name)).data.memory, "1k");
    });

    it("sees no drift in defaults or in items that others add to a merged list, but does in its own items", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const args = { manifest: deployment(name) };
        await resource.up(args);
        await cluster.edit("deployment", name, ({ spec }) =>
            spec.template.spec.containers.unshift({ name: "sidecar", image: "proxy:1" }),
        );
        await resource.refresh();
        assert.equal(await resource.up(args), "same");

        await cluster.edit("deployment", name, ({ spec }) => (spec.template.spec.containers[1].image = "app:2"));
        await resource.refresh();
        assert.deepEqual(
            resource.outputs.manifest,
            deployment(name, (pod) => void (pod.containers[0].image = "app:2")),
        );
        assert.equal(await resource.up(args), "update");
        const { containers } = (await cluster.get("deployment", name)).spec.template.spec;
        assert.deepEqual(
            containers.map(({ image }) => image),
            ["proxy:1", "app:1"],
        );
    });

    it("applies a change of order alone", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const inOrder = (...names) => ({
            manifest: deployment(
                name,
                (pod) => void (pod.initContainers = names.map((name) => ({ name, image: "i" }))),
            ),
        });
        await resource.up(inOrder("a", "b"));
        await resource.up(inOrder("b", "a"));
        assert.equal((await cluster.get("deployment", name)).spec.template.spec.initContainers[0].name, "b");
    });

    it("names the other field manager, and takes the field unless told to fail", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name) });
        await cluster.edit("cm", name, ({ data }) => (data.colour = "blue"));
        await resource.refresh();
        const conflict = /\.data\.colour is set by the field manager "someone-else"/;
        await assert.rejects(resource.up({ manifest: configMap(name), onConflict: "fail" }), conflict);
        assert.equal((await cluster.get("cm", name)).data.colour, "blue");
        await resource.up({ manifest: configMap(name) });
        assert.match(resource.printed.join(), conflict);
        assert.equal((await cluster.get("cm", name)).data.colour, "red");
    });

    it("removes what is dropped from an object that kubectl made, and keeps what was never declared", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await cluster.server.kubectl([
            "create",
            "configmap",
            name,
            ...["a=1", "b=2", "c=3"].map((pair) => `--from-literal=${pair}`),
        ]);
        const [saved] = readObjects(await cluster.server.kubectl(["get", "configmap", name, "-o", "yaml"]), "saved");
        await resource.up({ manifest: saved, adopt: true });
        await cluster.merge("cm", name, { data: { c: "changed", theirs: "4" } });
        await resource.up({ manifest: configMap(name, { a: "1" }), adopt: true });
        assert.deepEqual((await cluster.get("cm", name)).data, { a: "1", theirs: "4" });
    });

    it("removes a dropped item or probe whole, and leaves an autoscaler its replicas", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const full = deployment(name, (pod) => {
            pod.containers[0].readinessProbe = { tcpSocket: { port: 80 } };
            pod.containers.push({ name: "helper", image: "helper:1" });
        });
        const scaled = { ...full, spec: { ...full.spec, replicas: 2 } };
        await cluster.server.kubectl(["create", "-f", "-"], scaled);
        await resource.up({ manifest: scaled, adopt: true });
        await cluster.server.kubectl(["scale", `deployment/${name}`, "--replicas=5"]);
        await resource.up({ manifest: deployment(name), adopt: true });
        const { replicas, template } = (await cluster.get("deployment", name)).spec;
        assert.deepEqual(
            [replicas, template.spec.containers.map(({ name, readinessProbe }) => [name, readinessProbe])],
            [5, [["app", undefined]]],
        );
    });

    it("fails at once on a value that the server cannot decode", async () => {
        const { name, resource } = await declare(manifest, { timeouts: { create: 5000 } });
        const cases = [
            [{ apiVersion: "v1", kind: "Secret", data: { password: "not base64!" } }, /illegal base64 data/],
            [
                deployment(name, (pod) => void (pod.containers[0].resources.limits.cpu = "lots")),
                /quantities must match/,
            ],
            [deployment(name, (pod) => void (pod.containers[0].ports[0].hostPort = 1.5)), /hostPort|int32|float/],
            [deployment(name, (pod) => void pod.containers.push(pod.containers[0])), /duplicate entries/],
            [configMap(name, { a: 1 }), /expected string/],
        ] as const;
        for (const [object, message] of cases) {
            await assert.rejects(resource.up({ manifest: object }), (error: Error) => {
                assert.match(error.message, /: could not create it: /);
                return message.test(error.message);
            });
            assert.equal(resource.state, undefined);
        }
    });

    it("reads YAML's scalars as kubectl does", async () => {
        const { cluster } = await declare(manifest);
        const scalars =
            "yes, No, on, OFF, y, true, 0644, 0o17, 0x1F, 1_000, 1e3, 1.5, 12:30, 2024-01-02, e3, ., 1.2.3, ~x";
        const text = `apiVersion: kubevirt.io/v1\nkind: VirtualMachine\nmetadata: { name: x }\nspec: { all: [${scalars}] }\n`;
        const theirs = await cluster.server.kubectl(
            ["create", "--dry-run=client", "--validate=false", "-o", "json", "-f", "-"],
            text,
        );
        assert.deepEqual(readObjects(text, "text")[0].spec, JSON.parse(theirs).spec);
    });

    it("drops a key from a Secret's stringData, and shows none of its data in a message", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const secret = (stringData, more = {}) => ({
            manifest: { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData, ...more },
        });
        await resource.up(secret({ a: "hunter2", b: "swordfish" }));
        await resource.up(secret({ a: "hunter2" }));
        assert.deepEqual((await cluster.get("secret", name)).data, { a: base64("hunter2") });
        assert.deepEqual(Object.keys(resource.outputs.__confirmed.memo), ["cluster", "outline"]);
        await assert.rejects(
            resource.up(secret({ a: "hunter2" }, { type: "hunter2" })),
            /Invalid value: "\[secret\]": field is immutable.*replaceOnChanges/,
        );
        await assert.rejects(resource.up(secret({ pin: 1234 })), /stringData.pin: must be text/);
    });

    it("fails at once on an unknown field, naming it", async () => {
        const { name, resource } = await declare(manifest);
        await assert.rejects(
            resource.up({ manifest: { ...configMap(name), dta: {} } }),
            /could not create it: \.dta: field not declared in schema$/,
        );
        assert.equal(resource.state, undefined);
    });

    it("waits for fields and conditions of the current generation, fails on others, and then finishes the same object", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const args = {
            manifest: deployment(name),
            waitFor: {
                fields: { "status.replicas": 1, "status.conditions[0].reason": "*" },
                conditions: { Available: "True" },
            },
            failOn: { conditions: { ReplicaFailure: "True" } },
        };
        const report = (status) => cluster.server.call("PATCH", `${route("deployment", name)}/status`, { status });
        await assertTimesOut(
            resource,
            () => resource.up(args),
            /timed out.*status.replicas is not set, not 1;.*the condition Available is not set, not True/,
        );
        const { uid } = resource.outputs;
        await report({
            observedGeneration: 1,
            conditions: [condition("ReplicaFailure", true, "FailedCreate", "exceeded quota")],
        });
        await assert.rejects(
            resource.up(args),
            /failOn matched: the condition ReplicaFailure is True \(FailedCreate: exceeded quota\)/,
        );

        const finishing = resource.up({
            ...args,
            manifest: deployment(name, (pod) => void (pod.containers[0].image = "app:2")),
        });
        await until("the edit", async () => (await cluster.get("deployment", name)).metadata.generation === 2);
        await report({
            observedGeneration: 2,
            replicas: 1,
            conditions: [condition("Available", true, "MinimumReplicas")],
        });
        await finishing;
        assert.deepEqual([resource.outputs.uid, resource.outputs.status.replicas], [uid, 1]);
    });

    it("knows when a Deployment has rolled out", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const args = { manifest: deployment(name), waitFor: "ready" };
        const report = (kind, status) => cluster.server.call("PATCH", `${route(kind, name)}/status`, { status });
        await assertTimesOut(resource, () => resource.up(args), /has not seen the last change/);
        const counts = { observedGeneration: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
        await report("deployment", { ...counts, replicas: 2 });
        await assertTimesOut(resource, () => resource.up(args), /replicas is 2, not 1/);
        await report("deployment", { replicas: 1 });
        await resource.up(args);
        await assert.rejects(resource.preview({ manifest: configMap(), waitFor: "ready" }), /not known for ConfigMap/);
    });

    it("waits for a VM whose guest is of an older generation", async () => {
        const { name, resource } = await declare(manifest);
        const withCores = (cores) => ({
            manifest: {
                apiVersion: "kubevirt.io/v1",
                kind: "VirtualMachine",
                metadata: { name },
                spec: machineSpec(({ domain }) => (domain.cpu.cores = cores)),
            },
            waitFor: { conditions: { Ready: "True" } },
        });
        await resource.up(withCores(1));
        await resource.up(withCores(2));
        const { observedGeneration, desiredGeneration } = resource.outputs.status;
        assert.deepEqual([observedGeneration, desiredGeneration], [1, 2]);
    });

    it("waits for its CRD, outlives a version of it, and is gone with it", async () => {
        const { cluster, name, resource } = await declare(manifest);
        const group = `${name}.test`;
        const widget = (version) => ({
            manifest: {
                apiVersion: `${group}/${version}`,
                kind: "Widget",
                metadata: { name, namespace: "ignored" },
                spec: {},
            },
        });
        const crd = new Driver(manifest, { config: resource.options.config });
        const first = customResource(group, "Widget", { scope: "Cluster" });
        await Promise.all([resource.up(widget("v1")), crd.up({ manifest: first })]);
        assert.equal(resource.state.id, `${group}/v1:Widget:${name}`);
        await resource.refresh();
        assert.equal(await resource.up(widget("v1")), "same");

        const [v1] = first.spec.versions;
        await crd.up({
            manifest: {
                ...first,
                spec: {
                    ...first.spec,
                    versions: [
                        { ...v1, served: false, storage: false },
                        { ...v1, name: "v2" },
                    ],
                },
            },
        });
        await until("v1 to go", async () => !(await cluster.server.call("GET", `/apis/${group}/v1`)));
        await assert.rejects(resource.refresh(), /serves Widget in .*v2, not .*v1\. Change apiVersion/);
        assert.equal(await resource.up(widget("v2")), "update");

        await crd.destroy();
        await resource.refresh();
        assert.equal(resource.state, undefined);
    });

    it("gives up on a kind or a namespace that does not come", async () => {
        const { resource } = await declare(manifest, { clock: hastyClock() });
        await assert.rejects(
            resource.up({ manifest: { apiVersion: "v1", kind: "Configmap" } }),
            /does not serve Configmap in v1\. Check the spelling/,
        );
        await assert.rejects(
            resource.up({ manifest: { ...configMap(), metadata: { namespace: "nowhere" } } }),
            /namespaces "nowhere" not found/,
        );
        assert.equal(resource.state, undefined);
    });

    it("names the finalizers that hold up a delete", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name) });
        await cluster.merge("cm", name, { metadata: { finalizers: ["backup.test/hold"] } });
        await assertTimesOut(resource, () => resource.destroy(), /held by the finalizers backup.test\/hold/);
        await cluster.merge("cm", name, { metadata: { finalizers: null } });
        await resource.destroy();
        assert.equal(await cluster.get("cm", name), undefined);
    });

    it("stays in its namespace when the default changes, and moves only when told to", async () => {
        const { cluster, name, resource } = await declare(manifest);
        await resource.up({ manifest: configMap(name) });
        resource.options.config["kubernetes:namespace"] = "kube-public";
        await resource.refresh();
        const inNamespace = (namespace) => ({ manifest: { ...configMap(), metadata: { name, namespace } } });
        assert.equal(await resource.up(inNamespace("default")), "same");
        assert.equal(await resource.preview(inNamespace(UNKNOWN)), "update");
        assert.equal(await resource.up(inNamespace("kube-public")), "replace");
        assert.deepEqual([await cluster.get("cm", name), resource.outputs.namespace], [undefined, "kube-public"]);
    });
});
