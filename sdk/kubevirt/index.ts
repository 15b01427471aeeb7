/**
 * KubeVirt virtual machines, CDI volumes, and any other Kubernetes object.
 *
 * @module
 */
export { untyped, type Connection, type ObjectArgs, type ObjectMeta, type OwnerReference } from "./common";
export * from "./data-volume";
export * from "./functions";
export * from "./manifest";
export * from "./manifests";
export * as spec from "./spec";
export type { DataVolumeSpec, VirtualMachineSpec } from "./spec";
export * from "./virtual-machine";
