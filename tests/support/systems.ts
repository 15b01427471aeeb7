export const SYSTEMS = ["libvirt", "talos", "juju", "kubevirt"];

/** What each `tests/support/<system>/lab.ts` exports. */
export interface Lab {
    /** Installs the tools that the system's tests need. Quick once they are cached. */
    installTools(): Promise<unknown>;
    /** Starts the system's server on loopback, until `cleanUp`. Resolves to the content of `lab.json`. */
    startLab(folder: string, args: string[]): Promise<object>;
    /** Builds upstream's own servers, and runs the suites on them. Resolves to mocha's exit code. */
    runRealSuites?(args: string[]): Promise<number>;
}

export function labOf(system: string): Lab {
    return require(`./${system}/lab`);
}
