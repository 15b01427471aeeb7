/** Types that hold a documented `Args` interface to its schema. Each system lists its pairs in `schema-match.ts`. */
import type * as pulumi from "@pulumi/pulumi";
import type * as z from "../../providers/util/zod";

type Plain<T> = T extends pulumi.OutputInstance<infer Inner> ? Inner : T extends Promise<infer Inner> ? Inner : T;

/** Every property path, with `?` after the optional ones. Resources and maps count as leaves. */
type Paths<T, Depth extends unknown[]> = Depth["length"] extends 4
    ? never
    : T extends pulumi.Resource
      ? never
      : T extends readonly (infer Item)[]
        ? Paths<Plain<Item>, Depth>
        : T extends object
          ? string extends keyof T
              ? never
              : {
                    [Key in keyof T & string]-?:
                        | `${Key}${undefined extends T[Key] ? "?" : ""}`
                        | `${Key}.${Paths<Plain<T[Key]>, [...Depth, unknown]>}`;
                }[keyof T & string]
          : never;

type Difference<A, B> = Exclude<A, B> | Exclude<B, A>;

/** The paths that only one side has, or that are optional on only one. `Except` names properties to leave out. */
export type Mismatch<Args, Schema extends z.ZodType, Except extends string = never> = Difference<
    Paths<Omit<Args, Except>, []>,
    Paths<Omit<z.input<Schema>, Except>, []>
>;

/** Fails to compile, naming the paths, unless there are none. */
export type None<Mismatches extends never> = Mismatches;
