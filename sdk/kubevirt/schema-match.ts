import type { lookup } from "../../providers/kubevirt/functions";
import type * as dataVolume from "../../providers/kubevirt/resources/data-volume";
import type { manifest } from "../../providers/kubevirt/resources/manifest";
import type { inputs as manifestInputs } from "../../providers/kubevirt/resources/manifest/inputs";
import type { virtualMachine } from "../../providers/kubevirt/resources/virtual-machine";
import type { inputs } from "../../providers/kubevirt/resources/virtual-machine/inputs";
import type { Mismatch, None, OutputMismatch } from "../core/schema-match";
import type {
    DataVolume,
    DataVolumeArgs,
    LookupArgs,
    LookupOutputArgs,
    Manifest,
    ManifestArgs,
    VirtualMachine,
    VirtualMachineArgs,
} from ".";

/**
 * The schemas leave the objects themselves to the cluster; a test holds their types to the CRDs.
 *
 * @internal
 */
export type Matches = [
    None<Mismatch<ManifestArgs, typeof manifestInputs, "manifest">>,
    None<Mismatch<DataVolumeArgs, typeof dataVolume.inputs, "metadata" | "spec">>,
    None<Mismatch<VirtualMachineArgs, typeof inputs, "metadata" | "spec">>,
    None<Mismatch<LookupArgs, typeof lookup>>,
    None<Mismatch<LookupOutputArgs, typeof lookup>>,
    None<OutputMismatch<Manifest, typeof manifest>>,
    None<OutputMismatch<DataVolume, typeof dataVolume.dataVolume>>,
    None<OutputMismatch<VirtualMachine, typeof virtualMachine>>,
];
