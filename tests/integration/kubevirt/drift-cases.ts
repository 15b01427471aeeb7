/** What may become of a VM after it was applied. */
import { newMac, type Behaviour } from "../../support/kubevirt/admission";
import { machineSpec } from "../../support/kubevirt/objects";

export interface DriftCase {
    declare?: Parameters<typeof machineSpec>[0];
    macs?: Behaviour["macs"];
    /** What another writer does to the live object. */
    edit?(vm): unknown;
}

export const specOf = ({ declare }: DriftCase) => machineSpec(declare);

const domainOf = (vm) => vm.spec.template.spec.domain;

const explicitFalse = ({ domain }) => {
    domain.cpu.dedicatedCpuPlacement = false;
    domain.devices.disks[0].disk.readonly = false;
};

export const HARMLESS: Record<string, DriftCase> = {
    "what the cluster adds to a fresh one": {},
    "16Gi for 16384Mi": { declare: ({ domain }) => (domain.memory.guest = "16384Mi") },
    "a false that is left out": { declare: explicitFalse },
    "kubemacpool's MAC": { macs: "kubemacpool" },
    "a MAC that a webhook draws anew": {
        macs: "reallocate",
        edit: (vm) => delete domainOf(vm).devices.interfaces[0].macAddress,
    },
    "a MAC from another writer": { edit: (vm) => (domainOf(vm).devices.interfaces[0].macAddress = newMac()) },
    "someone else's annotation": { edit: (vm) => (vm.metadata.annotations["backup.test/last"] = "today") },
};

export const EDITS: Record<string, DriftCase> = {
    "a change of cores": { edit: (vm) => (domainOf(vm).cpu.cores = 4) },
    "being halted": { edit: (vm) => (vm.spec.runStrategy = "Halted") },
    "a removed label": { edit: (vm) => delete vm.spec.template.metadata.labels.role },
    "an added disk": {
        edit(vm) {
            domainOf(vm).devices.disks.push({ name: "extra" });
            vm.spec.template.spec.volumes.push({ name: "extra", emptyDisk: { capacity: "1Gi" } });
        },
    },
    "another order of disks": { edit: (vm) => domainOf(vm).devices.disks.reverse() },
    "a field added inside a disk": { edit: (vm) => (domainOf(vm).devices.disks[0].disk.readonly = true) },
    "a false turned true": { declare: explicitFalse, edit: (vm) => (domainOf(vm).cpu.dedicatedCpuPlacement = true) },
};
