/**
 * Every system as a namespace. This file gives the types; `lazy.ts` is what runs.
 *
 * @module
 */
export * as ignition from "./ignition";
export * as juju from "./juju";
export * as kubevirt from "./kubevirt";
export * as libvirt from "./libvirt";
export * as talos from "./talos";
export * as testing from "./testing";
