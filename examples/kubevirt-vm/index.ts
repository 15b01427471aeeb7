// The cluster is the one in `kubernetes:kubeconfig`, else in KUBECONFIG. It needs the namespace "engineering", and in
// it a claim "ubuntu-cloud-noble" to clone. `npm run lab -- kubevirt DIR` has both.
import * as kubevirt from "pulumi-confirmed/kubevirt";

const root = new kubevirt.DataVolume("vm-root", {
    metadata: { name: "vm-test-root", namespace: "engineering" },
    spec: {
        storage: { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "200Gi" } } },
        source: { pvc: { namespace: "engineering", name: "ubuntu-cloud-noble" } },
    },
});

const vm = new kubevirt.VirtualMachine("vm", {
    metadata: { name: "vm-test", namespace: "engineering" },
    spec: {
        runStrategy: "Always",
        template: {
            metadata: { labels: { role: "user" } },
            spec: {
                architecture: "amd64",
                domain: {
                    cpu: { cores: 8, model: "host-passthrough" },
                    devices: {
                        disks: [{ disk: { bus: "virtio" }, name: "root", serial: "root", tag: "root" }],
                        interfaces: [{ masquerade: {}, name: "default" }],
                    },
                    firmware: { uuid: "9e6db865-b37b-df13-67c0-55ce5cc564b1" },
                    machine: { type: "q35" },
                    memory: { guest: "16Gi" },
                    resources: { requests: { memory: "17Gi" } },
                },
                networks: [{ name: "default", pod: { vmNetworkCIDR: "172.16.0.0/14" } }],
                terminationGracePeriodSeconds: 180,
                volumes: [{ dataVolume: { name: root }, name: "root" }],
            },
        },
    },
    waitForAddress: true,
});

export const phase = root.phase;
export const ready = vm.ready;
export const address = vm.address;
