import type { Catalog } from "../core/system";
import { dataVolume } from "./resources/data-volume";
import { manifest } from "./resources/manifest";
import { getDataVolume, getVirtualMachine } from "./functions";
import { system } from "./system";
import { virtualMachine } from "./resources/virtual-machine";

export const catalog: Catalog = {
    system,
    definitions: [manifest, dataVolume, virtualMachine],
    queries: [getDataVolume, getVirtualMachine],
};
