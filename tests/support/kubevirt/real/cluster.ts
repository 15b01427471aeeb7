/** KubeVirt's and CDI's own controllers and webhooks, installed as their operators would. Only the node is faked. */
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { run, until } from "../../processes";
import { Access, base64 } from "../access";
import { flagsOf } from "../api-server";
import { machineSpec, route, volumeSpec } from "../objects";
import { Stage } from "../stage";
import { buildServers } from "./build";
import { ControlPlane, TLS } from "./control-plane";
import { Handler } from "./handler";
import { Kubelet } from "./kubelet";
import { INSIDE } from "./sandbox";
import { surroundings } from "./surroundings";
import { Provisioner, startUploadProxy } from "./storage";

/** Tells a test process how to reach the cluster that `test:real` has started. */
export const REAL_CLUSTER = "KUBEVIRT_TEST_CLUSTER";

const PORTS = { "virt-api": 9443, "cdi-api": 8443 };
const SLOWEST_START = 300_000;

type Objects = { kind: string; spec?; webhooks?; status? }[];

export async function startRealCluster(): Promise<Stage> {
    const programs = await buildServers();
    const plane = await ControlPlane.start(["virt-api.kubevirt.svc", "cdi-api.cdi.svc"]);
    const stage = new Stage(plane);
    const printed = await Promise.all(Object.values(programs).map((bin) => run(path.join(bin, "manifests"), [])));
    const objects: Objects = printed.flatMap((text) => JSON.parse(text));
    const create = (items: object[]) =>
        plane.kubectl(["create", "--validate=false", "-f", "-"], { apiVersion: "v1", kind: "List", items });

    for (const name of ["kubevirt", "cdi"]) await plane.call("POST", "/api/v1/namespaces", { metadata: { name } });
    await create(objects.filter((object) => !callsServer(object)).map(({ status: _status, ...object }) => object));
    await plane.kubectl(["wait", "--for=condition=established", "--timeout=5m", "crd", "--all"]);
    stage.uploadProxyUrl = await startUploadProxy(plane);
    await create(surroundings(plane.certificates.ca, stage.uploadProxyUrl));
    await plane.call("PATCH", `${route("kv", "kubevirt", "kubevirt")}/status`, {
        status: { phase: "Deployed", defaultArchitecture: "amd64", observedKubeVirtVersion: "v1.8.4" },
    });

    startKubeVirt(plane, programs.kubevirt);
    await startCdi(plane, programs.cdi);
    await create(objects.filter(callsServer).map((object) => onLoopback(object, plane.certificates.ca)));
    for (const Fake of [Kubelet, Handler, Provisioner]) new Fake(plane).start();
    await untilWorking(stage);
    return stage;
}

/** For `REAL_CLUSTER`. */
export function describeCluster({ server: { url, certificates, tokens }, uploadProxyUrl }: Stage): string {
    return JSON.stringify({ url, certificates, tokens, uploadProxyUrl });
}

export function attachTo(description: string): Stage {
    const { url, certificates, tokens, uploadProxyUrl } = JSON.parse(description);
    return Object.assign(new Stage(new Access(url, certificates, tokens)), { uploadProxyUrl });
}

const callsServer = ({ kind }: Objects[number]) => kind === "APIService" || kind.endsWith("WebhookConfiguration");

/** The services are names for loopback, where each server has a port of its own. */
function onLoopback(object: Objects[number], ca: string) {
    for (const target of object.webhooks?.map(({ clientConfig }) => clientConfig) ?? [object.spec]) {
        target.caBundle = base64(ca);
        target.service.port = PORTS[target.service.name];
    }
    return object;
}

function startKubeVirt({ sandbox }: ControlPlane, bin: string): void {
    const start = (program: string, flags: object) =>
        sandbox.run(
            path.join(bin, program),
            flagsOf({ kubeconfig: `${program}.kubeconfig`, listen: "127.0.0.1", ...flags }),
        );
    start("virt-api", {
        port: PORTS["virt-api"],
        ...{ "tls-cert-file": TLS.cert, "tls-key-file": TLS.key },
        ...{ "handler-cert-file": TLS.cert, "handler-key-file": TLS.key },
    });
    start("virt-controller", {
        port: PORTS["virt-api"] + 1,
        ...{ "prom-cert-file": TLS.cert, "prom-key-file": TLS.key },
        "launcher-image": "registry.test/launcher:v1",
    });
}

async function startCdi(plane: ControlPlane, bin: string): Promise<void> {
    const flags = ["-kubeconfig=cdi.kubeconfig"];
    plane.sandbox.run(path.join(bin, "cdi-apiserver"), flags, { CERT_FILE: TLS.cert, KEY_FILE: TLS.key });
    const signingKey = () => plane.call("GET", route("secret", "cdi-api-signing-key", "cdi"));
    const { data } = await until("cdi-apiserver's signing key", signingKey, SLOWEST_START);

    // It insists on the port that cdi-apiserver has, and on this folder.
    const sandbox = await plane.anotherSandbox();
    const keys = sandbox.reach("/run/cdi/token/keys");
    mkdirSync(keys, { recursive: true });
    for (const name of Object.keys(data)) writeFileSync(path.join(keys, name), data[name], "base64");
    sandbox.run(path.join(bin, "cdi-controller"), flags, {
        IMPORTER_IMAGE: "registry.test/importer",
        CLONER_IMAGE: "registry.test/cloner",
        UPLOADSERVER_IMAGE: "registry.test/upload-server",
        OVIRT_POPULATOR_IMAGE: "registry.test/ovirt-populator",
        UPLOADPROXY_SERVICE: "cdi-uploadproxy",
        UPLOAD_SERVER_CERT_FILE: `${INSIDE}/ca.crt`,
        UPLOAD_SERVER_KEY_FILE: `${INSIDE}/ca.key`,
        UPLOAD_CLIENT_CERT_FILE: `${INSIDE}/ca.crt`,
        UPLOAD_CLIENT_KEY_FILE: `${INSIDE}/ca.key`,
    });
}

/** Until a VM has booted from a volume, which takes every part. */
async function untilWorking(stage: Stage): Promise<void> {
    const { server } = stage;
    const spec = machineSpec(({ spec, instance }) => {
        spec.dataVolumeTemplates = [{ metadata: { name: "probe" }, spec: volumeSpec() }];
        instance.volumes[0] = { name: "root", dataVolume: { name: "probe" } };
    });
    const probe = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", metadata: { name: "probe" }, spec };
    await server.kubectl(["wait", "--for=condition=available", "--timeout=5m", "apiservice", "--all"]);
    await until("the webhooks", () => server.call("POST", route("vm"), probe), SLOWEST_START);
    await server.kubectl(["wait", "--for=jsonpath={.status.ready}=true", "--timeout=5m", "virtualmachine/probe"]);
    await stage.remove("vm", "probe");
    // The garbage collector looks for new kinds only now and then.
    await until("the garbage collector", async () => !(await stage.get("pvc", "probe")), SLOWEST_START);
}
