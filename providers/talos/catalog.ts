import type { Catalog } from "../core/catalog";
import { disks, extensions, health, versions } from "./functions";
import { bootstrap } from "./resources/bootstrap";
import { kubeconfig } from "./resources/kubeconfig";
import { machineConfig } from "./resources/machine-config";
import { schematic } from "./resources/schematic";
import { secrets } from "./resources/secrets";
import { talos } from "./system";

export const catalog: Catalog = {
    system: talos,
    definitions: [secrets, machineConfig, bootstrap, kubeconfig, schematic],
    queries: [health, disks, versions, extensions],
};
