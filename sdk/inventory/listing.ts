/** What was found, as a program and as data. */
export interface Listing {
    /** TypeScript. It takes its connections from stack config, and holds no secret. */
    program: string;
    /** The program's resources, each after those that it refers to. */
    resources: ListedResource[];
    /** The config keys that the program reads, with their values in the clear. A value that is not known is undefined. */
    secrets: Record<string, string | undefined>;
    /** What was left out, and why. The program begins with them. */
    notes: string[];
}

/** One resource of a {@link Listing}. */
export interface ListedResource {
    /** Such as `libvirt:Volume`. */
    type: string;
    /** Its logical name. */
    name: string;
    /** Its inputs. Another resource stands as `{ type, name, output? }`, and a secret as `{ secret }` with its config key. */
    inputs: Record<string, unknown>;
}

/** How to reach the servers. */
export interface ListOptions {
    /** Stack config by full key, such as `libvirt:uri`. Default: the environment and the usual files. */
    config?: Record<string, string>;
}
