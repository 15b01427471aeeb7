/** What KubeVirt does with a VM's instancetype and preference. */
import type { Access } from "./access";
import { machineSpec, route } from "./objects";

const INSTANCETYPES = "/apis/instancetype.kubevirt.io/v1beta1/virtualmachineclusterinstancetypes";
const PREFERENCES = "/apis/instancetype.kubevirt.io/v1beta1/virtualmachineclusterpreferences";

/** A copy of the VM with what they give it. */
export async function expanded(server: Access, vm) {
    const copy = structuredClone(vm);
    const { instancetype, preference, template } = copy.spec;
    const { domain } = template.spec;
    if (instancetype) {
        const { cpu, memory } = (await server.call("GET", `${INSTANCETYPES}/${instancetype.name}`)).spec;
        Object.assign(domain, { cpu: { sockets: cpu.guest, cores: 1, threads: 1 }, memory });
    }
    if (preference) {
        const { devices } = (await server.call("GET", `${PREFERENCES}/${preference.name}`)).spec;
        for (const card of domain.devices.interfaces ?? []) card.model ??= devices.preferredInterfaceModel;
    }
    return copy;
}

/** The webhook's part. Up to 1.4 the controller pins a revision in the spec, which this does for it. */
export async function resolveMatchers(server: Access, vm, old, minor: number): Promise<void> {
    for (const key of ["instancetype", "preference"]) {
        const [matcher, earlier] = [vm.spec[key], old?.spec[key]];
        if (!matcher) continue;
        if (matcher.revisionName && matcher.revisionName === earlier?.revisionName && matcher.name !== earlier.name)
            throw new Error("the Matcher Name has been updated without updating the RevisionName");
        if (matcher.inferFromVolume) {
            if (matcher.name) throw new Error("Name already set, should be cleared before setting inferFromVolume");
            const { dataVolume } = vm.spec.template.spec.volumes.find(({ name }) => name === matcher.inferFromVolume);
            const { labels } = (await server.call("GET", route("dv", dataVolume.name, vm.metadata.namespace))).metadata;
            vm.spec[key] = { name: labels[`instancetype.kubevirt.io/default-${key}`] };
        }
        if (minor <= 4) vm.spec[key].revisionName ??= `${vm.metadata.name}-${vm.spec[key].name}`;
    }
}

/** The name of a new one, with this many processors and GiB. */
export async function addInstancetype({ server }: { server: Access }, size: number): Promise<string> {
    const { metadata } = await server.call("POST", INSTANCETYPES, {
        apiVersion: "instancetype.kubevirt.io/v1beta1",
        kind: "VirtualMachineClusterInstancetype",
        metadata: { generateName: "type-" },
        spec: { cpu: { guest: size }, memory: { guest: `${size}Gi` } },
    });
    return metadata.name;
}

/** The name of a new one. */
export async function addPreference({ server }: { server: Access }, interfaceModel: string): Promise<string> {
    const { metadata } = await server.call("POST", PREFERENCES, {
        apiVersion: "instancetype.kubevirt.io/v1beta1",
        kind: "VirtualMachineClusterPreference",
        metadata: { generateName: "preference-" },
        spec: { devices: { preferredInterfaceModel: interfaceModel } },
    });
    return metadata.name;
}

/** A VM's spec that leaves its size to an instancetype. */
export function typedSpec(instancetype: object, edit: Parameters<typeof machineSpec>[0] = () => undefined) {
    return machineSpec((parts) => {
        Object.assign(parts.domain, { cpu: undefined, memory: undefined });
        parts.spec.instancetype = instancetype;
        edit(parts);
    });
}
