/** Where each kind lives in the API, and small objects to declare. */
const ROUTES = {
    vm: ["/apis/kubevirt.io/v1", "virtualmachines"],
    vmi: ["/apis/kubevirt.io/v1", "virtualmachineinstances"],
    dv: ["/apis/cdi.kubevirt.io/v1beta1", "datavolumes"],
    pvc: ["/api/v1", "persistentvolumeclaims"],
    pod: ["/api/v1", "pods"],
    event: ["/api/v1", "events"],
    job: ["/apis/batch/v1", "jobs"],
    kv: ["/apis/kubevirt.io/v1", "kubevirts"],
    cm: ["/api/v1", "configmaps"],
    secret: ["/api/v1", "secrets"],
    deployment: ["/apis/apps/v1", "deployments"],
};

export type Short = keyof typeof ROUTES;

/** An empty namespace means all of them. */
export function route(kind: Short, name = "", namespace = "default"): string {
    const [root, plural] = ROUTES[kind];
    return [root, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join("/");
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
    { apiVersion, kind, name, uid, controller: true },
];

export const condition = (type: string, status: boolean, reason?: string, message?: string) => ({
    type,
    status: status ? "True" : "False",
    reason,
    message,
});

export const configMap = (name?: string, data: object = { colour: "red" }) => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name },
    data,
});

export const machine = (name: string, spec: object) => ({
    apiVersion: "kubevirt.io/v1",
    kind: "VirtualMachine",
    metadata: { name },
    spec,
});

export function volumeSpec(size = "1Gi", source: object = { blank: {} }, storageClassName?: string) {
    return { source, storage: { storageClassName, resources: { requests: { storage: size } } } };
}

/** A VM's spec, which `edit` may change by way of its instance's spec and domain. */
export function machineSpec(edit: (parts: { spec; instance; domain }) => unknown = () => undefined) {
    const domain = {
        cpu: { cores: 1 },
        memory: { guest: "1Gi" },
        devices: {
            disks: [
                { name: "root", disk: { bus: "virtio" } },
                { name: "scratch", disk: { bus: "virtio" } },
            ],
            interfaces: [{ name: "default", masquerade: {} }],
        },
    };
    const instance = {
        domain,
        networks: [{ name: "default", pod: {} }],
        volumes: [
            { name: "root", containerDisk: { image: "registry.test/cirros" } },
            { name: "scratch", emptyDisk: { capacity: "1Gi" } },
        ],
    };
    const spec = { runStrategy: "Always", template: { metadata: { labels: { role: "test" } }, spec: instance } };
    edit({ spec, instance, domain });
    return spec;
}
