import type { Catalog } from "../core/catalog";
import { getDataVolume, getVirtualMachine } from "./functions";
import { dataVolume } from "./resources/data-volume";
import { manifest } from "./resources/manifest";
import { virtualMachine } from "./resources/virtual-machine";
import { system } from "./system";

export const catalog: Catalog = {
    system,
    definitions: [manifest, dataVolume, virtualMachine],
    queries: [getDataVolume, getVirtualMachine],
};
