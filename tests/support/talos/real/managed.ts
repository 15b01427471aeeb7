import { machineConfig } from "../../../../providers/talos/resources/machine-config";
import { Driver } from "../../driver";
import { configFor, CONTROL_PLANE, target } from "../fixtures";
import type { RealNode } from "./node";
import { USABLE_KEY } from "./operator";

export type Managed = ReturnType<typeof manage>;

/** A `MachineConfig` for a real control plane. The contract is the last that takes kernel arguments. */
export function manage(node: RealNode) {
    const { site } = node;
    const resource = new Driver(machineConfig);
    const usual = { ...CONTROL_PLANE, contract: "v1.11", kubernetesVersion: "v1.34.0" };
    const config = (overrides: object = {}, patch: object = {}) =>
        configFor(site, { ...usual, patches: [...site.patches, USABLE_KEY, patch], ...overrides });
    const args = (patch?: object, more: object = {}) => {
        const controlPlanes = site.nodes.filter(({ isOn }) => isOn).map(({ address }) => address);
        return target(node, { config: config({}, patch), controlPlanes, onDelete: "reset", ...more });
    };
    return { node, resource, config, args, up: (patch?: object, more?: object) => resource.up(args(patch, more)) };
}
