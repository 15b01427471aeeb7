// Both packages read `kubernetes:kubeconfig` and `kubernetes:context`, and take the same metadata.
import * as k8s from "@pulumi/kubernetes";
import * as kubevirt from "pulumi-confirmed/kubevirt";

const namespace = new k8s.core.v1.Namespace("guests", { metadata: { name: "guests" } });

const labels = { app: "web" };
const metadata: k8s.types.input.meta.v1.ObjectMeta = { name: "web", namespace: namespace.metadata.name, labels };

const vm = new kubevirt.VirtualMachine("web", {
    metadata,
    spec: {
        runStrategy: "Always",
        template: {
            metadata: { labels },
            spec: {
                domain: {
                    memory: { guest: "1Gi" },
                    devices: { disks: [{ name: "root" }], interfaces: [{ name: "default", masquerade: {} }] },
                },
                networks: [{ name: "default", pod: {} }],
                volumes: [{ name: "root", containerDisk: { image: "quay.io/containerdisks/fedora:42" } }],
            },
        },
    },
    waitForAddress: true,
});

// The Service is made once the guest is ready to answer.
new k8s.core.v1.Service("web", { metadata, spec: { selector: labels, ports: [{ port: 22 }] } }, { dependsOn: vm });

export const address = vm.address;
