import type { lookup } from "../../providers/kubevirt/functions";
import type * as dataVolume from "../../providers/kubevirt/resources/data-volume";
import type * as manifest from "../../providers/kubevirt/resources/manifest";
import type * as virtualMachine from "../../providers/kubevirt/resources/virtual-machine/inputs";
import type { Mismatch, None } from "../core/schema-match";
import type { DataVolumeArgs, LookupArgs, LookupOutputArgs, ManifestArgs, VirtualMachineArgs } from ".";

/**
 * The schemas leave the objects themselves to the cluster; a test holds their types to the CRDs.
 *
 * @internal
 */
export type Matches = [
    None<Mismatch<ManifestArgs, typeof manifest.inputs, "manifest">>,
    None<Mismatch<DataVolumeArgs, typeof dataVolume.inputs, "metadata" | "spec">>,
    None<Mismatch<VirtualMachineArgs, typeof virtualMachine.inputs, "metadata" | "spec">>,
    None<Mismatch<LookupArgs, typeof lookup>>,
    None<Mismatch<LookupOutputArgs, typeof lookup>>,
];
