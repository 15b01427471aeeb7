/**
 * Storage, networks and guests on libvirt hosts.
 *
 * @module
 */
export * from "./common";
export * from "./connection";
export * from "./get-host";
export * from "./get-storage";
export * from "./pool";
export * from "./volume";
