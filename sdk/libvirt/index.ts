/**
 * Storage, networks and guests on libvirt hosts.
 *
 * @module
 */
export * from "./cloud-init-disk";
export * from "./common";
export * from "./connection";
export * from "./domain";
export * from "./domain-devices";
export * from "./get-guests";
export * from "./get-host";
export * from "./get-host-devices";
export * from "./get-storage";
export * from "./ignition";
export * from "./network";
export * from "./pool";
export * from "./ready";
export * from "./volume";
