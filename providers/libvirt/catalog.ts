import type { Catalog } from "../core/system";
import { cloudInitDisk } from "./resources/cloud-init-disk";
import { domain } from "./resources/domain";
import { getDomain, getNetwork } from "./functions/guests";
import { getHost } from "./functions/host";
import { getHostDevices } from "./functions/host-devices";
import { getPool, getVolume } from "./functions/storage";
import { ignition } from "./resources/ignition";
import { network } from "./resources/network";
import { pool } from "./resources/pool";
import { system } from "./system";
import { volume } from "./resources/volume";

export const catalog: Catalog = {
    system,
    definitions: [pool, volume, cloudInitDisk, ignition, network, domain],
    queries: [getHost, getHostDevices, getPool, getVolume, getNetwork, getDomain],
};
