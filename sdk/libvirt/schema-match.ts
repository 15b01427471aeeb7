import type { byName } from "../../providers/libvirt/functions/guests";
import type { getHostInputs } from "../../providers/libvirt/functions/host";
import type { getHostDevicesInputs } from "../../providers/libvirt/functions/host-devices";
import type { getPoolInputs, getVolumeInputs } from "../../providers/libvirt/functions/storage";
import type { networkInputs } from "../../providers/libvirt/networks/inputs";
import type { cloudInitDisk, cloudInitDiskInputs } from "../../providers/libvirt/resources/cloud-init-disk";
import type { domain } from "../../providers/libvirt/resources/domain";
import type { domainInputs } from "../../providers/libvirt/resources/domain/inputs";
import type { ignition, ignitionInputs } from "../../providers/libvirt/resources/ignition";
import type { network } from "../../providers/libvirt/resources/network";
import type { pool, poolInputs } from "../../providers/libvirt/resources/pool";
import type { readyInputs } from "../../providers/libvirt/resources/ready/inputs";
import type { volume } from "../../providers/libvirt/resources/volume";
import type { volumeInputs } from "../../providers/libvirt/resources/volume/inputs";
import type { Mismatch, None, OutputMismatch } from "../core/schema-match";
import type * as libvirt from ".";

/** @internal */
export type Matches = [
    None<Mismatch<libvirt.PoolArgs, typeof poolInputs>>,
    None<Mismatch<libvirt.VolumeArgs, typeof volumeInputs>>,
    None<Mismatch<libvirt.CloudInitDiskArgs, typeof cloudInitDiskInputs>>,
    None<Mismatch<libvirt.IgnitionArgs, typeof ignitionInputs>>,
    None<Mismatch<libvirt.NetworkArgs, typeof networkInputs>>,
    None<Mismatch<libvirt.DomainArgs, typeof domainInputs, "instanceId">>,
    None<Mismatch<libvirt.ReadyArgs, typeof readyInputs, "guest">>,
    None<Mismatch<libvirt.GetNetworkArgs, typeof byName>>,
    None<Mismatch<libvirt.GetDomainArgs, typeof byName>>,
    None<Mismatch<libvirt.GetHostDevicesArgs, typeof getHostDevicesInputs>>,
    None<Mismatch<libvirt.GetHostArgs, typeof getHostInputs>>,
    None<Mismatch<libvirt.GetPoolArgs, typeof getPoolInputs>>,
    None<Mismatch<libvirt.GetVolumeArgs, typeof getVolumeInputs>>,
    None<OutputMismatch<libvirt.Pool, typeof pool>>,
    None<OutputMismatch<libvirt.Volume, typeof volume>>,
    None<OutputMismatch<libvirt.CloudInitDisk, typeof cloudInitDisk>>,
    None<OutputMismatch<libvirt.Ignition, typeof ignition>>,
    None<OutputMismatch<libvirt.Network, typeof network>>,
    None<OutputMismatch<libvirt.Domain, typeof domain>>,
];
