/** What the SDK knows of the resources that a program has declared. */
import * as pulumi from "@pulumi/pulumi";
import type { Definition } from "../../providers/core/definition";
import type { Dependant } from "../../providers/core/placement";
import { Keyed } from "../../providers/util/shared-read";
import type { Bag } from "../../providers/util/values";

export interface Declared {
    resource: pulumi.CustomResource;
    definition: Definition;
    /** As the user gave them. */
    args: Bag;
    /** The physical name, where it is plain text in the program. */
    name: string | undefined;
    /** The connection in use, given or inherited. */
    connection: unknown;
    logicalName: string;

    /** Those that it cannot register before: its parent, its `dependsOn`, and those among its inputs. */
    needs: Declared[];
    /** Those whose data goes when it is replaced. */
    dependants: { declared: Declared; standsOn: Dependant["standsOn"] }[];
    /** What stands for the resource when it is passed as an input. */
    reference(): unknown;
}

const byValue = new WeakMap<object, Declared>();

interface Program {
    index: Keyed<Declared[]>;
    census: Record<string, number>;
}

// Inline programs share a process, but each has a monitor of its own.
const programs = new WeakMap<object, Program>();
const NO_MONITOR = {};

/** Ask while the program's own code is on the stack. */
function runningProgram(): Program {
    const monitor = pulumi.runtime.getMonitor() ?? NO_MONITOR;
    const program = programs.get(monitor) ?? { index: new Keyed<Declared[]>(() => []), census: {} };
    programs.set(monitor, program);
    return program;
}

/** The running program's resources, by token and plain name. */
export function programIndex(): (token: string, name: string) => Declared[] {
    const { index } = runningProgram();
    return (token, name) => index.for(`${token} ${name}`);
}

/** Counts one more managed resource. Pulumi reads the result once the program's synchronous code has run. */
export function censusWith(token: string): Promise<Program["census"]> {
    const { census } = runningProgram();
    census[token] = (census[token] ?? 0) + 1;
    return Promise.resolve(census);
}

export function declare(declared: Declared): void {
    const { resource, definition, name } = declared;
    const outputs = Object.values(resource).filter((value) => pulumi.Output.isInstance(value));
    for (const value of [resource, ...outputs]) byValue.set(value, declared);
    if (name !== undefined) programIndex()(definition.token, name).push(declared);
}

/** The resource of ours that the value is, or is an output of. */
export function declarationOf(value: unknown): Declared | undefined {
    return typeof value === "object" && value !== null ? byValue.get(value) : undefined;
}
