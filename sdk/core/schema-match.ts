/** Types that hold a documented class to its definition. Each system lists its pairs in `schema-match.ts`. */
import type * as pulumi from "@pulumi/pulumi";
import * as z from "../../providers/util/zod";

type Plain<T> = T extends pulumi.OutputInstance<infer Inner> ? Inner : T extends Promise<infer Inner> ? Inner : T;

type Scalar<T> = string extends T
    ? "text"
    : number extends T
      ? "number"
      : T extends string | number | boolean
        ? `${T}`
        : never;

/** One line for each thing that a value may be, such as `.disks[].bus: scsi`. A resource stands for its id. */
type Lines<T, Depth extends unknown[] = []> = Depth["length"] extends 6
    ? never
    : unknown extends T
      ? never
      : T extends pulumi.Resource
        ? ": text"
        : T extends readonly (infer Item)[]
          ? `[]${Lines<Plain<Item>, [...Depth, unknown]>}`
          : T extends object
            ? string extends keyof T
                ? `.*${Lines<Plain<T[keyof T]>, [...Depth, unknown]>}`
                : {
                      [Key in keyof T & string]-?:
                          | `.${Key}${undefined extends T[Key] ? "?" : "!"}`
                          | `.${Key}${Lines<Plain<T[Key]>, [...Depth, unknown]>}`;
                  }[keyof T & string]
            : `: ${Scalar<T>}`;

type Difference<A, B> = Exclude<A, B> | Exclude<B, A>;

/** What only one side has: a path, its being optional, a type or an enum's value. `Except` names properties to leave out. */
export type Mismatch<Args, Schema extends z.ZodType, Except extends string = never> = Difference<
    Lines<Omit<Args, Except>>,
    Lines<Omit<z.input<Schema>, Except>>
>;

type Described<Of> = Of extends { describe(...args: never[]): infer Outputs } ? Outputs : never;

/**
 * The outputs that only one of a class and its definition has, or whose described value the class does not allow.
 * `Echoed` names those that are simply inputs.
 */
export type OutputMismatch<Resource, Of, Echoed = never, Outputs = Described<Of>> =
    | Difference<Exclude<keyof Resource, keyof pulumi.CustomResource | Echoed>, keyof Outputs>
    | {
          [Key in keyof Outputs & keyof Resource]-?: Outputs[Key] extends Plain<Resource[Key]> ? never : Key;
      }[keyof Outputs & keyof Resource];

/** Fails to compile, naming the paths, unless there are none. */
export type None<Mismatches extends never> = Mismatches;
