/** KubeVirt's and CDI's own CRDs where they lie beside the checkout, else small ones that are as strict at the top. */
import { readFileSync } from "node:fs";
import path from "node:path";
import { sharedData } from "../paths";

const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export function customResource(
    group: string,
    kind: string,
    {
        version = "v1",
        scope = "Namespaced",
        status = true,
        spec = OPEN as object,
        plural = `${kind.toLowerCase()}s`,
    } = {},
) {
    const schema = { openAPIV3Schema: { type: "object", properties: { spec, status: OPEN } } };
    return {
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `${plural}.${group}` },
        spec: {
            group,
            scope,
            names: { kind, plural },
            versions: [
                {
                    name: version,
                    served: true,
                    storage: true,
                    schema,
                    subresources: status ? { status: {} } : undefined,
                },
            ],
        },
    };
}

const MACHINE_SPEC = {
    type: "object",
    properties: {
        runStrategy: { type: "string" },
        running: { type: "boolean" },
        template: OPEN,
        instancetype: OPEN,
        preference: OPEN,
        dataVolumeTemplates: { type: "array", items: OPEN },
    },
};

/** Multus's. */
export const NETWORK_ATTACHMENTS = customResource("k8s.cni.cncf.io", "NetworkAttachmentDefinition", {
    plural: "network-attachment-definitions",
});

export function realCrd(name: string) {
    const folder = sharedData("kubevirt-crds");
    return folder && JSON.parse(readFileSync(path.join(folder, `${name}.json`), "utf8"));
}

export function kubevirtCrds(old: boolean): object[] {
    const version = old ? "v1.4.0/" : "";
    return [
        realCrd(`${version}virtualmachines.kubevirt.io`) ??
            customResource("kubevirt.io", "VirtualMachine", { spec: MACHINE_SPEC }),
        realCrd(`${version}virtualmachineinstances.kubevirt.io`) ??
            customResource("kubevirt.io", "VirtualMachineInstance", { status: false }),
        realCrd("datavolumes.cdi.kubevirt.io") ??
            customResource("cdi.kubevirt.io", "DataVolume", { version: "v1beta1" }),
        NETWORK_ATTACHMENTS,
        customResource("kubevirt.io", "KubeVirt", { status: false }),
        ...["Instancetype", "Preference"].map((kind) =>
            customResource("instancetype.kubevirt.io", `VirtualMachineCluster${kind}`, {
                version: "v1beta1",
                scope: "Cluster",
            }),
        ),
        customResource("cdi.kubevirt.io", "CDIConfig", { version: "v1beta1", scope: "Cluster", status: false }),
    ];
}
