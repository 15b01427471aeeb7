/** What KubeVirt and its webhooks write into a VM's spec, which an apply must neither undo nor run into. */
import { isDeepStrictEqual } from "node:util";
import { isBag, valuesAt, withValue, type Bag } from "../../util/values";
import { bagAt, member, omit, type Declared, type Dialect } from "./object";

const DOMAIN = "spec.template.spec.domain";
const INTERFACES = `${DOMAIN}.devices.interfaces`;
const NETWORKS = "spec.template.spec.networks";

/** What the cluster gives a VM once, and the guest knows itself by. An apply that left it out could prune it. */
const ASSIGNED = {
    [`${DOMAIN}.firmware`]: ["uuid", "serial"],
    "spec.template.metadata.annotations": ["kubevirt.io/pci-topology-version", "kubevirt.io/pci-interface-slot-count"],
};

export const machineDialect: Dialect = {
    toSend(declared, live, held) {
        const addressed = mapInterfaces(withoutUnplugged(declared, live), live, (ours, theirs) => ({
            ...ours,
            macAddress: ours.macAddress || theirs?.macAddress,
        }));
        return ["spec.instancetype", "spec.preference"].reduce(
            (vm, path) => withMatcher(vm, path, live, held),
            withAssigned(addressed, live),
        );
    },
    toCompare: (declared, live) =>
        mapInterfaces(withUnplugged(live, declared), declared, (theirs, ours) =>
            ours?.macAddress ? theirs : omit(theirs, "macAddress"),
        ),
};

const itemsAt = (vm: unknown, path: string) => valuesAt(vm, `${path}.*`).filter(isBag);
const put = <Vm extends Declared>(vm: Vm, path: string, value: unknown) => withValue(vm, path, value) as Vm;

/** Maps each interface of one VM, given its namesake in another. */
function mapInterfaces<Vm extends Declared>(vm: Vm, other: unknown, map: (own: Bag, namesake?: Bag) => Bag): Vm {
    const own = valuesAt(vm, `${INTERFACES}.*`);
    if (own.length === 0 || !own.every(isBag)) return vm;
    const namesakeOf = (one: Bag) => itemsAt(other, INTERFACES).find(({ name }) => name === one.name);
    return put(
        vm,
        INTERFACES,
        own.map((one) => map(one, namesakeOf(one))),
    );
}

function withAssigned(vm: Declared, live: unknown): Declared {
    for (const [path, keys] of Object.entries(ASSIGNED)) {
        for (const key of keys) {
            const value = member(bagAt(vm, path), key) || member(bagAt(live, path), key);
            if (value) vm = put(vm, path, { ...bagAt(vm, path), [key]: value });
        }
    }
    return vm;
}

/** KubeVirt takes an interface that is declared `absent` out of the spec, once the guest has let go of it. */
function unpluggedIn(declared: Declared, live: unknown): unknown[] {
    const remaining = itemsAt(live, INTERFACES).map(({ name }) => name);
    const absent = itemsAt(declared, INTERFACES).filter(({ state }) => state === "absent");
    return absent.map(({ name }) => name).filter((name) => !remaining.includes(name));
}

function withoutUnplugged(declared: Declared, live: unknown): Declared {
    const gone = unpluggedIn(declared, live);
    const without = (vm: Declared, path: string) =>
        put(
            vm,
            path,
            itemsAt(vm, path).filter(({ name }) => !gone.includes(name)),
        );
    return gone.length > 0 ? [INTERFACES, NETWORKS].reduce(without, declared) : declared;
}

function withUnplugged<Vm extends Declared>(live: Vm, declared: Declared): Vm {
    const gone = unpluggedIn(declared, live);
    const restore = (vm: Vm, path: string) => {
        const items = itemsAt(vm, path);
        itemsAt(declared, path).forEach((item, at) => gone.includes(item.name) && items.splice(at, 0, item));
        return put(vm, path, items);
    };
    return gone.length > 0 ? [INTERFACES, NETWORKS].reduce(restore, live) : live;
}

/**
 * The webhook replaces `inferFromVolume` by a name and a kind, and refuses to find both. Up to 1.4 the controller adds
 * a revision, which a new name must not keep. Nobody manages those fields, so only an empty value clears them.
 */
function withMatcher(vm: Declared, path: string, live: unknown, held: Declared | undefined): Declared {
    const [declared, found] = [bagAt(vm, path), bagAt(live, path)];
    if (!found.name || !(declared.name ?? declared.inferFromVolume)) return vm;
    const isUnchanged = isDeepStrictEqual(bagAt(held, path), declared);
    if (declared.inferFromVolume && isUnchanged) {
        // An inference that may fail takes the place of the declared memory when it does not.
        const dropsMemory = path.endsWith("instancetype") && declared.inferFromVolumeFailurePolicy === "Ignore";
        return put(dropsMemory ? put(vm, `${DOMAIN}.memory`, undefined) : vm, path, found);
    }
    if (declared.name === found.name && (declared.kind ?? found.kind) === found.kind) return vm;
    return put(vm, path, { ...Object.fromEntries(Object.keys(found).map((key) => [key, ""])), ...declared });
}
