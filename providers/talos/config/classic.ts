/** Contracts 1.3 to 1.13, in which one document holds nearly everything. */
import type { Bag } from "../../util/values";
import {
    AUDIT_POLICY,
    authorityFor,
    hostnameDocument,
    imageOf,
    KUBE_PRISM_PORT,
    mainDocument,
    NETWORK,
    NO_LOAD_BALANCERS,
    POD_SECURITY,
    when,
    type Blueprint,
} from "./blueprint";

export function classicConfig(plan: Blueprint): Bag[] {
    const main = mainDocument(plan, machine(plan), cluster(plan));
    return plan.contract >= 12 ? [main, hostnameDocument(plan)] : [main];
}

function machine(plan: Blueprint): Bag {
    const { contract, hostname, installDisk } = plan;
    return {
        kubelet: {
            image: imageOf(plan, "kubelet"),
            defaultRuntimeSeccompProfileEnabled: true,
            disableManifestsDirectory: true,
        },
        ...when(contract < 13, { network: when(hostname && contract < 12, { hostname }) }),
        install: {
            [typeof installDisk === "string" ? "disk" : "diskSelector"]: installDisk,
            image: plan.installer,
            wipe: false,
            ...when(contract >= 12, { grubUseUKICmdline: true }),
        },
        features: {
            ...when(contract < 12, { rbac: true, stableHostname: true, apidCheckExtKeyUsage: true }),
            ...when(contract >= 5, { diskQuotaSupport: true }),
            ...when(contract >= 6, { kubePrism: { enabled: true, port: KUBE_PRISM_PORT } }),
            ...when(contract >= 7, {
                hostDNS: { enabled: true, ...when(contract >= 8, { forwardKubeDNSToHost: true }) },
            }),
        },
        ...when(plan.isControlPlane && contract >= 8, { nodeLabels: NO_LOAD_BALANCERS }),
    };
}

function cluster(plan: Blueprint): Bag {
    const { bundle, isControlPlane } = plan;
    return {
        ...bundle.cluster,
        controlPlane: { endpoint: plan.clusterEndpoint },
        ...when(isControlPlane || plan.contract >= 8, { clusterName: plan.clusterName }),
        network: NETWORK,
        token: bundle.secrets.bootstraptoken,
        ca: authorityFor(plan, bundle.certs.k8s),
        ...when(isControlPlane, controlPlane(plan)),
        discovery: { enabled: true, registries: { kubernetes: { disabled: true }, service: {} } },
    };
}

function controlPlane(plan: Blueprint): Bag {
    const { certs, secrets } = plan.bundle;
    const endpointHost = new URL(plan.clusterEndpoint).hostname.replace(/^\[|\]$/g, "");
    return {
        ...when(secrets.aescbcencryptionsecret, { aescbcEncryptionSecret: secrets.aescbcencryptionsecret }),
        ...when(secrets.secretboxencryptionsecret, { secretboxEncryptionSecret: secrets.secretboxencryptionsecret }),
        aggregatorCA: certs.k8saggregator,
        serviceAccount: certs.k8sserviceaccount,
        apiServer: {
            image: imageOf(plan, "kube-apiserver"),
            ...when(plan.contract < 12, { certSANs: [endpointHost], disablePodSecurityPolicy: true }),
            admissionControl: [POD_SECURITY],
            auditPolicy: AUDIT_POLICY,
        },
        controllerManager: { image: imageOf(plan, "kube-controller-manager") },
        proxy: { image: imageOf(plan, "kube-proxy") },
        scheduler: { image: imageOf(plan, "kube-scheduler") },
        etcd: { ca: certs.etcd },
    };
}
