/** What an administrator and the operators would have set up around KubeVirt and CDI. */
import { NETWORK_ATTACHMENTS } from "../crds";
import { STORAGE_CLASSES } from "../script";

export const NODE = "node-1";

/** CDI knows the access modes of both. Only the second is a CSI driver, for which CDI uses volume populators. */
const PROVISIONERS = { plain: "k8s.io/minikube-hostpath", csi: "kubevirt.io.hostpath-provisioner" };

const object = (apiVersion: string, kind: string, metadata: object, rest: object) => ({
    apiVersion,
    kind,
    metadata,
    ...rest,
});

const storageClass = (name: string) =>
    object(
        "storage.k8s.io/v1",
        "StorageClass",
        { name, annotations: { "storageclass.kubernetes.io/is-default-class": String(name === "standard") } },
        {
            provisioner: name === "late" ? PROVISIONERS.csi : PROVISIONERS.plain,
            volumeBindingMode: name === "late" ? "WaitForFirstConsumer" : "Immediate",
            allowVolumeExpansion: name !== "fixed",
        },
    );

function node() {
    const devices = Object.fromEntries(
        ["kvm", "tun", "vhost-net"].map((name) => [`devices.kubevirt.io/${name}`, "1k"]),
    );
    const capacity = { cpu: "1k", memory: "4Ti", pods: "1k", "ephemeral-storage": "1Ti", ...devices };
    const labels = {
        "kubernetes.io/hostname": NODE,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "kubevirt.io/schedulable": "true",
        "machine-type.node.kubevirt.io/q35": "true",
    };
    const status = { conditions: [{ type: "Ready", status: "True" }], capacity, allocatable: capacity };
    return object("v1", "Node", { name: NODE, labels }, { status });
}

export function surroundings(ca: string, uploadProxyUrl: string): object[] {
    const toLoopback = { spec: { type: "ExternalName", externalName: "127.0.0.1" } };
    const featureGates = ["DeclarativeHotplugVolumes", "ExpandDisks", "Snapshot"];
    return [
        node(),
        NETWORK_ATTACHMENTS,
        ...STORAGE_CLASSES.map(storageClass),
        object("storage.k8s.io/v1", "CSIDriver", { name: PROVISIONERS.csi }, { spec: {} }),

        object("v1", "Service", { name: "virt-api", namespace: "kubevirt" }, toLoopback),
        object("v1", "ConfigMap", { name: "kubevirt-ca", namespace: "kubevirt" }, { data: { "ca-bundle": ca } }),
        object(
            "kubevirt.io/v1",
            "KubeVirt",
            { name: "kubevirt", namespace: "kubevirt" },
            { spec: { configuration: { developerConfiguration: { featureGates } } } },
        ),

        object("v1", "Service", { name: "cdi-api", namespace: "cdi" }, toLoopback),
        ...["cdi-uploadserver-signer-bundle", "cdi-uploadserver-client-signer-bundle"].map((name) =>
            object("v1", "ConfigMap", { name, namespace: "cdi" }, { data: { "ca-bundle.crt": ca } }),
        ),
        object(
            "cdi.kubevirt.io/v1beta1",
            "CDI",
            { name: "cdi", annotations: { "cdi.kubevirt.io/configAuthority": "" } },
            {
                spec: {
                    config: { featureGates: ["HonorWaitForFirstConsumer"], uploadProxyURLOverride: uploadProxyUrl },
                },
            },
        ),
        object("cdi.kubevirt.io/v1beta1", "CDIConfig", { name: "config" }, { spec: {} }),
    ];
}
