/**
 * Talos Linux nodes and clusters that run the version and image that the program declares.
 *
 * @module talos
 */
export type * from "./adoption";
export * from "./bootstrap";
export * from "./cluster";
export type * from "./cluster-args";
export * from "./config";
export * from "./images";
export * from "./kubeconfig";
export * from "./machine-config";
export * from "./queries";
export * from "./schematic";
export * from "./secrets";
export type * from "./types";
