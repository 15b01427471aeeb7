/**
 * Ignition configs for Fedora CoreOS and Flatcar, from Butane.
 *
 * @module
 */
export * from "./from-butane";
