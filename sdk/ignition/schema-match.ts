import type { butaneOptions } from "../../providers/ignition/butane";
import type { Mismatch, None } from "../core/schema-match";
import type { FromButaneOptions, FromButaneOutputOptions } from "./from-butane";

/** @internal */
export type Matches = [
    None<Mismatch<FromButaneOptions, typeof butaneOptions>>,
    None<Mismatch<FromButaneOutputOptions, typeof butaneOptions>>,
];
