/** Pure functions and `getX` functions, and their twins that take inputs. */
import * as pulumi from "@pulumi/pulumi";
import type { Query } from "../../providers/core/catalog";
import { Deployment } from "../../providers/core/deployment";
import { runQuery } from "../../providers/core/query";
import { ConfirmedError } from "../../providers/util/errors";
import { lazy, type Bag } from "../../providers/util/values";
import { mocksInUse } from "./mocked";
import { connectionOf, withReferences } from "./references";

const clients = lazy(() => new Deployment());

/** Pulumi prints a `RunError` without a stack trace, unless it comes once the program's own code has run. */
function forPeople(error: unknown): never {
    if (!(error instanceof ConfirmedError)) throw error;
    throw Object.assign(new pulumi.RunError(error.message), { stack: error.message });
}

/**
 * Calls a pure function, so that bad input ends the program with its message alone.
 *
 * @internal
 */
export function call<Result>(pure: () => Result): Result {
    try {
        return pure();
    } catch (error) {
        return forPeople(error);
    }
}

/**
 * The body of an `...Output` twin: waits for all inputs, puts resources' references in their place, and keeps a
 * secret a secret.
 *
 * @internal
 */
export function lift<Args, Result>(
    args: unknown,
    plain: (args: Args) => Result | Promise<Result>,
): pulumi.Output<Result> {
    const inputs: pulumi.OutputInstance<unknown> = pulumi.output(withReferences(args) as object);
    return inputs.apply((resolved) => plain(resolved as Args)) as pulumi.Output<Result>;
}

/**
 * The body of a `getX` function. Under mocks it goes to their `call`, like any Pulumi function.
 *
 * @internal
 */
export function ask<Args, Result extends object, Client>(
    query: Query<Args, Result, Client>,
    args: object,
): Promise<Result> {
    if (mocksInUse()) {
        return pulumi.runtime.invoke(query.token.replace(":", ":index:"), args) as Promise<Result>;
    }
    const config = pulumi.runtime.allConfig();
    return runQuery(query, args, clients(), { get: (key) => config[key] }).catch(forPeople);
}

/**
 * The body of a `getXOutput` function.
 *
 * @internal
 */
export function askOutput<Args, Result extends object, Client>(
    query: Query<Args, Result, Client>,
    args: object,
): pulumi.Output<Result> {
    const connection = connectionOf(query.system, query.references, args as Bag);
    return lift({ ...args, connection }, (resolved: object) => ask(query, resolved));
}
