/** A real API server with stand-ins for KubeVirt and CDI: real webhooks, real aggregated APIs, and controllers. */
import { buffer } from "node:stream/consumers";
import { oncePerFile } from "../cleanup";
import { until } from "../processes";
import { admit, type Behaviour } from "./admission";
import { ApiServer, base64 } from "./api-server";
import { Cdi, OVERHEAD } from "./cdi";
import { kubevirtCrds } from "./crds";
import { expanded } from "./instancetypes";
import { machineSpec, route } from "./objects";
import { STORAGE_CLASSES } from "./script";
import { Stage } from "./stage";
import { Virt } from "./virt";

const AGGREGATED = ["subresources.kubevirt.io/v1", "upload.cdi.kubevirt.io/v1beta1"];

export class Cluster extends Stage<ApiServer> {
    /** Tests may change it between writes. */
    behaviour: Behaviour = { minor: 9 };
    readonly cdi: Cdi;
    readonly virt: Virt;

    private constructor(server: ApiServer) {
        super(server);
        this.cdi = new Cdi(server);
        this.virt = new Virt(server, this.cdi);
    }

    /** With the CRDs and the behaviour of KubeVirt 1.4 or 1.9. */
    static async start(minor: 4 | 9 = 9): Promise<Cluster> {
        const cluster = new Cluster(await ApiServer.start());
        cluster.behaviour.minor = minor;
        await cluster.install();
        return cluster;
    }

    /** What the stand-ins answer to the API server and to uploads. */
    private async answer(url: string, authorization = "", body: Buffer): Promise<[number, unknown]> {
        const [, group, namespace, rest] =
            /^\/apis\/([^/]+\/[^/?]+)(?:\/namespaces\/([^/]+)\/([^?]+))?/.exec(url) ?? [];
        const json = () => JSON.parse(body.toString());
        if (url.startsWith("/admit")) return [200, await admit(json(), this.behaviour, this.server)];
        if (url === "/v1beta1/upload-async") return this.cdi.receive(authorization.replace("Bearer ", ""), body);
        if (rest === "uploadtokenrequests")
            return [201, { ...json(), status: { token: this.cdi.issueToken(json().spec.pvcName, namespace) } }];
        if (rest?.endsWith("/expand-spec"))
            return [200, await expanded(this.server, await this.get("vm", rest.split("/")[1], namespace))];
        if (rest?.endsWith("/restart")) {
            const [code, message] = await this.virt.restart(rest.split("/")[1], namespace);
            return [code, message && { kind: "Status", code, message }];
        }
        return group && !rest
            ? [200, { kind: "APIResourceList", apiVersion: "v1", groupVersion: group, resources: [] }]
            : [404, ""];
    }

    private async install(): Promise<void> {
        const { server } = this;
        const { url, port } = await server.serve(async (request, response) => {
            const [status, body] = await buffer(request)
                .then((bytes) => this.answer(request.url, request.headers.authorization, bytes))
                .catch((error) => [500, error.message]);
            response
                .writeHead(status, { "content-type": "application/json" })
                .end(typeof body === "string" ? body : JSON.stringify(body));
        });
        this.uploadProxyUrl = url;
        const create = (at: string, object: object) => until(`POST ${at}`, () => server.call("POST", at, object));

        for (const crd of kubevirtCrds(this.behaviour.minor === 4))
            await create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd);
        for (const name of STORAGE_CLASSES) {
            await create("/apis/storage.k8s.io/v1/storageclasses", {
                metadata: { name },
                provisioner: "lab.test/storage",
                allowVolumeExpansion: name !== "fixed",
            });
        }
        await create("/api/v1/namespaces/kube-system/services", {
            metadata: { name: "stand-in" },
            spec: { type: "ExternalName", externalName: "127.0.0.1" },
        });
        for (const [group, version] of AGGREGATED.map((api) => api.split("/"))) {
            const service = { namespace: "kube-system", name: "stand-in", port };
            await create("/apis/apiregistration.k8s.io/v1/apiservices", {
                metadata: { name: `${version}.${group}` },
                spec: {
                    group,
                    version,
                    service,
                    insecureSkipTLSVerify: true,
                    groupPriorityMinimum: 1000,
                    versionPriority: 1,
                },
            });
        }
        const rule = {
            apiGroups: ["kubevirt.io", "cdi.kubevirt.io"],
            apiVersions: ["*"],
            operations: ["CREATE", "UPDATE"],
            resources: ["virtualmachines", "datavolumes"],
        };
        const clientConfig = { url: `${url}/admit`, caBundle: base64(server.certificates.ca) };
        await create("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
            metadata: { name: "stand-in" },
            webhooks: [
                {
                    name: "mutator.lab.test",
                    clientConfig,
                    rules: [rule],
                    sideEffects: "None",
                    admissionReviewVersions: ["v1"],
                    timeoutSeconds: 30,
                },
            ],
        });
        await create("/apis/cdi.kubevirt.io/v1beta1/cdiconfigs", {
            apiVersion: "cdi.kubevirt.io/v1beta1",
            kind: "CDIConfig",
            metadata: { name: "config" },
            status: {
                uploadProxyURL: `127.0.0.1:${port}`,
                uploadProxyCA: server.certificates.ca,
                filesystemOverhead: { global: String(OVERHEAD) },
            },
        });
        await create(route("kv", "", "kube-system"), {
            apiVersion: "kubevirt.io/v1",
            kind: "KubeVirt",
            metadata: { name: "kubevirt" },
            spec: { configuration: { developerConfiguration: { featureGates: ["ExpandDisks"] } } },
            status: { observedKubeVirtVersion: "v1.8.4" },
        });

        const probe = {
            apiVersion: "kubevirt.io/v1",
            kind: "VirtualMachine",
            metadata: { name: "probe" },
            spec: machineSpec(),
        };
        await until(
            "the webhook",
            async () => (await server.call("POST", `${route("vm")}?dryRun=All`, probe)).spec.template.spec.architecture,
        );
        for (const api of AGGREGATED) await until(api, () => server.call("GET", `/apis/${api}`));
        this.cdi.start();
        this.virt.start();
    }
}

export const sharedCluster = oncePerFile(() => Cluster.start());
