/** The package's main entry: the namespaces of `index.ts`, each loaded on first use. */
import { lazy } from "../providers/util/values";

/** A stand-in rather than a getter, because an ES module's import reads every getter at once. */
function namespace(load: () => unknown): object {
    const loaded = lazy(load as () => object);
    return new Proxy(
        {},
        {
            get: (_, key) => Reflect.get(loaded(), key) as unknown,
            has: (_, key) => key in loaded(),
            ownKeys: () => Object.keys(loaded()),
            getOwnPropertyDescriptor: (_, key) =>
                key in loaded()
                    ? { value: Reflect.get(loaded(), key) as unknown, enumerable: true, configurable: true }
                    : undefined,
        },
    );
}

export const ignition = namespace(() => require("./ignition"));
export const juju = namespace(() => require("./juju"));
export const kubevirt = namespace(() => require("./kubevirt"));
export const libvirt = namespace(() => require("./libvirt"));
export const talos = namespace(() => require("./talos"));
export const testing = namespace(() => require("./testing"));
