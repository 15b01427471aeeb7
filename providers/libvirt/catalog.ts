import type { Catalog } from "../core/system";
import { cloudInitDisk } from "./cloud-init-disk";
import { domain } from "./domain";
import { getDomain, getNetwork } from "./get-guests";
import { getHost } from "./get-host";
import { getHostDevices } from "./get-host-devices";
import { getPool, getVolume } from "./get-storage";
import { ignition } from "./ignition";
import { network } from "./network";
import { pool } from "./pool";
import { system } from "./system";
import { volume } from "./volume";

export const catalog: Catalog = {
    system,
    definitions: [pool, volume, cloudInitDisk, ignition, network, domain],
    queries: [getHost, getHostDevices, getPool, getVolume, getNetwork, getDomain],
};
