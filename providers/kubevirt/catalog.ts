import type { Catalog } from "../core/system";
import { dataVolume } from "./data-volume";
import { manifest } from "./manifest";
import { getDataVolume, getVirtualMachine } from "./queries";
import { system } from "./system";
import { virtualMachine } from "./virtual-machine";

export const catalog: Catalog = {
    system,
    definitions: [manifest, dataVolume, virtualMachine],
    queries: [getDataVolume, getVirtualMachine],
};
