import type { Catalog } from "../core/system";
import { bootstrap } from "./bootstrap";
import { kubeconfig } from "./kubeconfig";
import { machineConfig } from "./machine-config";
import { disks, extensions, health, versions } from "./queries";
import { schematic } from "./schematic";
import { secrets } from "./secrets";
import { talos } from "./system";

export const catalog: Catalog = {
    system: talos,
    definitions: [secrets, machineConfig, bootstrap, kubeconfig, schematic],
    queries: [health, disks, versions, extensions],
};
