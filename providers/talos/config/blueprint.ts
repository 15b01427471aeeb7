/** What a generated config is made from, and the parts that all contracts share. */
import type { Bag } from "../../util/values";
import type { Bundle } from "../pki/bundle";
import type { KeyPair } from "../pki/certificates";
import type { InstallDisk } from "./install-disk";

export interface Blueprint {
    /** The contract's minor version. */
    contract: number;
    isControlPlane: boolean;
    clusterName: string;
    clusterEndpoint: string;
    kubernetesVersion: string;
    installer: string;
    installDisk: InstallDisk;
    hostname: string | undefined;
    bundle: Bundle;
}

/** For spreading into an object. */
export const when = (condition: unknown, fields: Bag): Bag => (condition ? fields : {});

/** A worker gets no authority's key. */
export const authorityFor = ({ isControlPlane }: Blueprint, { crt, key }: KeyPair): KeyPair => ({
    crt,
    key: isControlPlane ? key : "",
});

export function imageOf({ kubernetesVersion }: Blueprint, component: string): string {
    return `${component === "kubelet" ? "ghcr.io/siderolabs" : "registry.k8s.io"}/${component}:${kubernetesVersion}`;
}

export function mainDocument(plan: Blueprint, machine: Bag, cluster: Bag): Bag {
    return {
        version: "v1alpha1",
        debug: false,
        persist: true,
        machine: {
            type: plan.isControlPlane ? "controlplane" : "worker",
            token: plan.bundle.trustdinfo.token,
            ca: authorityFor(plan, plan.bundle.certs.os),
            certSANs: [],
            ...machine,
        },
        cluster,
    };
}

export const document = (kind: string, fields: Bag): Bag => ({ apiVersion: "v1alpha1", kind, ...fields });

export const hostnameDocument = ({ hostname }: Blueprint): Bag =>
    document("HostnameConfig", hostname ? { auto: "off", hostname } : { auto: "stable" });

export const NETWORK = { dnsDomain: "cluster.local", podSubnets: ["10.244.0.0/16"], serviceSubnets: ["10.96.0.0/12"] };

export const KUBE_PRISM_PORT = 7445;

export const NO_LOAD_BALANCERS = { "node.kubernetes.io/exclude-from-external-load-balancers": "" };

export const AUDIT_POLICY = { apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [{ level: "Metadata" }] };

export const POD_SECURITY = {
    name: "PodSecurity",
    configuration: {
        apiVersion: "pod-security.admission.config.k8s.io/v1alpha1",
        defaults: {
            audit: "restricted",
            "audit-version": "latest",
            enforce: "baseline",
            "enforce-version": "latest",
            warn: "restricted",
            "warn-version": "latest",
        },
        exemptions: { namespaces: ["kube-system"], runtimeClasses: [], usernames: [] },
        kind: "PodSecurityConfiguration",
    },
};
