/** What the webhooks of KubeVirt, CDI and kubemacpool do to a write. */
import { randomBytes, randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Access } from "./access";
import { resolveMatchers } from "./instancetypes";
import { route } from "./objects";

export interface Behaviour {
    /** KubeVirt's minor version: 4 is 1.4. */
    minor: number;
    /** `reallocate` stands for a webhook that draws a new MAC on each write that declares none. */
    macs?: "kubemacpool" | "reallocate";
    /** The same, for single VMs. */
    macsByName?: Record<string, Behaviour["macs"]>;
}

const STRATEGIES = ["Always", "Halted", "Manual", "Once", "RerunOnFailure", "WaitAsReceiver"];
const MAC = /^([\da-f]{2}[:-]){5}[\da-f]{2}$/i;
const UNITS = ["", "Ki", "Mi", "Gi", "Ti"];
const QUANTITIES = ["guest", "maxGuest", "memory", "storage", "capacity"];
/** Go keeps these when they are false or zero, because they are pointers. */
const POINTERS = /^(running|autoattach.*|enabled|secureBoot|terminationGracePeriodSeconds|blockMultiQueue|shareable)$/;

export function bytesIn(quantity: string | number): number {
    const [, amount, unit] = /^([\d.]+)(.*)$/.exec(String(quantity));
    return Number(amount) * (UNITS.includes(unit) ? 1024 ** UNITS.indexOf(unit) : 1000 ** (" kMGT".indexOf(unit) || 0));
}

function canonical(quantity: string | number): string {
    if (!String(quantity).endsWith("i")) return String(quantity);
    const bytes = bytesIn(quantity);
    const power = UNITS.findLastIndex((_, at) => bytes % 1024 ** at === 0);
    return `${bytes / 1024 ** power}${UNITS[power]}`;
}

/** The round trip through Go's types. */
function throughGo(value, key = "") {
    if (Array.isArray(value)) return value.map((item) => throughGo(item));
    if (typeof value !== "object" || !value) return QUANTITIES.includes(key) ? canonical(value) : value;
    if (["labels", "annotations", "nodeSelector"].includes(key)) return value;
    const kept = Object.entries(value).filter(
        ([name, part]) => POINTERS.test(name) || (part && (part as []).length !== 0),
    );
    return Object.fromEntries(kept.map(([name, part]) => [name, throughGo(part, name)]));
}

export const newMac = () => `02:${randomBytes(5).toString("hex").match(/../g).join(":")}`;

function validateMachine({ running, runStrategy, template: { spec } }): void {
    const lacks = (items = [], { name }) => !items.some((one) => one.name === name);
    const { disks = [], interfaces = [] } = spec.domain.devices;
    const problem = [
        running !== undefined && runStrategy && "Running and RunStrategy are mutually exclusive",
        runStrategy && !STRATEGIES.includes(runStrategy) && `Invalid RunStrategy (${runStrategy})`,
        ...disks.map((one) => lacks(spec.volumes, one) && `disks.Name '${one.name}' not found.`),
        ...interfaces.map((one) => lacks(spec.networks, one) && `interfaces.name '${one.name}' not found.`),
        ...interfaces.map(
            ({ macAddress = newMac() }) => !MAC.test(macAddress) && `malformed MAC address (${macAddress}).`,
        ),
    ].find(Boolean);
    if (problem) throw new Error(problem);
}

function mutateMachine(vm, old, { minor, macsByName, macs = macsByName?.[vm.metadata.name] }: Behaviour): void {
    const spec = (vm.spec = throughGo(vm.spec));
    validateMachine(spec);
    const { template } = spec;
    const { domain } = template.spec;
    template.metadata ??= {};
    if (minor <= 7)
        for (const { metadata } of [template, ...(spec.dataVolumeTemplates ?? [])]) metadata.creationTimestamp = null;
    template.spec.architecture ??= "amd64";
    domain.resources ??= {};
    domain.machine = { type: "q35", ...domain.machine };
    if (!old && minor >= 6) domain.firmware = { uuid: randomUUID(), ...domain.firmware };
    if (!old && minor >= 7) domain.firmware.serial ??= randomUUID();
    if (!old && minor >= 8)
        template.metadata.annotations = { "kubevirt.io/pci-topology-version": "v3", ...template.metadata.annotations };
    if (!macs) return;

    const earlier = macs === "kubemacpool" ? old?.spec.template.spec.domain.devices.interfaces : undefined;
    for (const card of domain.devices.interfaces ?? []) {
        card.macAddress ??= earlier?.find(({ name }) => name === card.name)?.macAddress ?? newMac();
    }
    if (!isDeepStrictEqual(spec, old?.spec)) {
        vm.metadata.annotations = {
            ...vm.metadata.annotations,
            "kubemacpool.io/transaction-timestamp": new Date().toISOString(),
        };
    }
}

async function mutateVolume(volume, old, server: Access): Promise<void> {
    volume.spec = throughGo(volume.spec);
    if (old) {
        if (!isDeepStrictEqual(volume.spec, old.spec)) throw new Error("Cannot update DataVolume Spec");
        return;
    }
    const { source = {}, sourceRef, storage, pvc } = volume.spec;
    if (!(storage ?? pvc).resources?.requests?.storage && !source.pvc && !sourceRef)
        throw new Error("Storage size is missing");
    if (source.http && !/^https?:\/\//.test(source.http.url)) throw new Error(`Invalid source URL: ${source.http.url}`);
    const claim = await server.call("GET", route("pvc", volume.metadata.name, volume.metadata.namespace));
    if (claim && !claim.metadata.ownerReferences)
        throw new Error(`Destination PVC ${volume.metadata.name} already exists`);
    if (volume.spec.source?.pvc) {
        volume.metadata.annotations = {
            ...volume.metadata.annotations,
            "cdi.kubevirt.io/storage.clone.token": `clone-token-${randomUUID()}`,
        };
    }
}

/** The answer to an AdmissionReview. Like the real webhooks, it replaces all of the spec and the metadata. */
export async function admit({ request: { uid, object, oldObject } }, behaviour: Behaviour, server: Access) {
    const review = (response) => ({
        apiVersion: "admission.k8s.io/v1",
        kind: "AdmissionReview",
        response: { uid, ...response },
    });
    try {
        if (object.kind === "VirtualMachine") {
            mutateMachine(object, oldObject, behaviour);
            await resolveMatchers(server, object, oldObject, behaviour.minor);
        } else await mutateVolume(object, oldObject, server);
    } catch (error) {
        return review({ allowed: false, status: { code: 422, message: error.message } });
    }
    const patch = ["spec", "metadata"].map((key) => ({ op: "replace", path: `/${key}`, value: object[key] }));
    return review({
        allowed: true,
        patchType: "JSONPatch",
        patch: Buffer.from(JSON.stringify(patch)).toString("base64"),
    });
}
