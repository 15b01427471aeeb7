/**
 * The parts of VirtualMachine and DataVolume specs, as of KubeVirt 1.9 and CDI 1.66.
 *
 * @module
 */
export * from "./data-volume";
export * from "./devices";
export * from "./domain";
export * from "./features";
export * from "./network";
export * from "./placement";
export * from "./shared";
export * from "./virtual-machine";
export * from "./volumes";
