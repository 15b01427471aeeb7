/** Contract 1.14, in which each concern is a document of its own. */
import type { Bag } from "../../util/values";
import { fromBase64, type KeyPair } from "../pki/certificates";
import {
    AUDIT_POLICY,
    document,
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
import { diskExpression } from "./install-disk";

const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";

const issuing = ({ crt, key }: KeyPair) => ({ issuingCA: { cert: fromBase64(crt), key: fromBase64(key) } });

export function modularConfig(plan: Blueprint): Bag[] {
    const { bundle, isControlPlane } = plan;
    const { k8s, etcd } = bundle.certs;
    const cluster = { token: bundle.secrets.bootstraptoken, ...when(isControlPlane, { etcd: { ca: etcd } }) };
    return [
        mainDocument(plan, { features: { diskQuotaSupport: true } }, cluster),
        document("DiscoveryServiceConfig", { name: "default", endpoint: "https://discovery.talos.dev/" }),
        document("DiscoveryIdentityConfig", { clusterID: bundle.cluster.id, clusterSecret: bundle.cluster.secret }),
        document("ResolverConfig", { hostDNS: { enabled: true, forwardKubeDNSToHost: true } }),
        document("VolumeConfig", { name: "EPHEMERAL", mount: { secure: true } }),
        document("FilesystemTrimConfig", { interval: "168h0m0s" }),
        document("SecurityProfileConfig", { workloadIsolation: true }),
        document("UnattendedInstallConfig", {
            installer: { image: plan.installer },
            provisioning: { diskSelector: { match: diskExpression(plan.installDisk) }, wipe: false },
        }),
        hostnameDocument(plan),
        document("KubeClusterConfig", { clusterName: plan.clusterName, endpoint: plan.clusterEndpoint }),
        document("KubeNodeConfig", {
            nodeIP: {},
            ...when(isControlPlane, {
                labels: { [CONTROL_PLANE_ROLE]: "", ...NO_LOAD_BALANCERS },
                taints: { [CONTROL_PLANE_ROLE]: "NoSchedule" },
            }),
        }),
        document("KubeletConfig", {
            image: imageOf(plan, "kubelet"),
            config: {},
            defaultRuntimeSeccompProfileEnabled: true,
        }),
        document("KubeNetworkConfig", NETWORK),
        document("KubeAPIServerCAConfig", isControlPlane ? issuing(k8s) : { acceptedCAs: [fromBase64(k8s.crt)] }),
        document("KubePrismConfig", { port: KUBE_PRISM_PORT }),
        ...(isControlPlane ? controlPlane(plan) : []),
    ];
}

function controlPlane(plan: Blueprint): Bag[] {
    const { certs } = plan.bundle;
    const probes = ["/livez", "/readyz", "/healthz"].map((path) => ({ path }));
    return [
        document("KubeAggregatorCAConfig", issuing(certs.k8saggregator)),
        document("KubeAdmissionControlConfig", POD_SECURITY),
        document("KubeAuditPolicyConfig", { configuration: AUDIT_POLICY }),
        document("KubeAuthenticationConfig", {
            configuration: { anonymous: { conditions: probes, enabled: true }, jwt: [] },
        }),
        document("KubeAuthorizerConfig", { name: "node", type: "Node" }),
        document("KubeAuthorizerConfig", { name: "rbac", type: "RBAC" }),
        document("KubeEtcdEncryptionConfig", {
            config: { resources: [{ providers: encryptionProviders(plan), resources: ["secrets"] }] },
        }),
        document("KubeServiceAccountConfig", {
            issuer: { privateKey: fromBase64(certs.k8sserviceaccount.key), issuerURL: plan.clusterEndpoint },
        }),
        document("KubeAPIServerConfig", { image: imageOf(plan, "kube-apiserver") }),
        document("KubeControllerManagerConfig", { image: imageOf(plan, "kube-controller-manager") }),
        document("KubeSchedulerConfig", { image: imageOf(plan, "kube-scheduler"), config: {} }),
        document("KubeProxyConfig", { image: imageOf(plan, "kube-proxy"), config: {} }),
        document("KubeFlannelCNIConfig", { backendType: "vxlan", backendPort: 4789 }),
        document("KubeCoreDNSConfig", { enabled: true }),
    ];
}

/** Stored secrets name the key that they were written with, so these names are those that Talos has always used. */
function encryptionProviders({ bundle: { secrets } }: Blueprint): Bag[] {
    const provider = (cipher: string, name: string, secret?: string) =>
        secret ? [{ [cipher]: { keys: [{ name, secret }] } }] : [];
    return [
        ...provider("secretbox", "key2", secrets.secretboxencryptionsecret),
        ...provider("aescbc", "key1", secrets.aescbcencryptionsecret),
    ];
}
