import type { Catalog } from "../core/catalog";
import { getDomain, getNetwork } from "./functions/guests";
import { getHost } from "./functions/host";
import { getHostDevices } from "./functions/host-devices";
import { getPool, getVolume } from "./functions/storage";
import { cloudInitDisk } from "./resources/cloud-init-disk";
import { domain } from "./resources/domain";
import { ignition } from "./resources/ignition";
import { network } from "./resources/network";
import { pool } from "./resources/pool";
import { ready } from "./resources/ready";
import { volume } from "./resources/volume";
import { system } from "./system";

export const catalog: Catalog = {
    system,
    definitions: [pool, volume, cloudInitDisk, ignition, network, domain, ready],
    queries: [getHost, getHostDevices, getPool, getVolume, getNetwork, getDomain],
};
