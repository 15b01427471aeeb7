import type { getHostInputs } from "../../providers/libvirt/get-host";
import type { getPoolInputs, getVolumeInputs } from "../../providers/libvirt/get-storage";
import type { poolInputs } from "../../providers/libvirt/pool";
import type { volumeInputs } from "../../providers/libvirt/volume";
import type { Mismatch, None } from "../core/schema-match";
import type * as libvirt from ".";

/** @internal */
export type Matches = [
    None<Mismatch<libvirt.PoolArgs, typeof poolInputs>>,
    None<Mismatch<libvirt.VolumeArgs, typeof volumeInputs>>,
    None<Mismatch<libvirt.GetHostArgs, typeof getHostInputs>>,
    None<Mismatch<libvirt.GetPoolArgs, typeof getPoolInputs>>,
    None<Mismatch<libvirt.GetVolumeArgs, typeof getVolumeInputs>>,
];
