/** The kinds for which what is sent, or what is compared, is not simply what was declared. */
import { isBag, mapValues, valuesAt, withValue, type Bag } from "../../util/values";
import { isKind, member, omit, SECRET, VIRTUAL_MACHINE, type Declared, type Live } from "./object";

export interface Dialect {
    toSend(declared: Declared, live: Live | undefined): Declared;
    /** The live object in the terms of the declaration. */
    toCompare(declared: Declared, live: Live): Live;
}

const bagAt = (object: unknown, path: string): Bag => valuesAt(object, path).find(isBag) ?? {};

/** A key that is dropped from `stringData` would stay in `data`, so only `data` is ever sent. */
const secret: Dialect = {
    toSend(declared) {
        const encode = (text: unknown) => (typeof text === "string" ? Buffer.from(text).toString("base64") : text);
        const data = { ...bagAt(declared, "data"), ...mapValues(bagAt(declared, "stringData"), encode) };
        return { ...omit(declared, "stringData"), data };
    },
    toCompare(_declared, live) {
        const decode = (base64: unknown) => Buffer.from(base64 as string, "base64").toString();
        return { ...live, stringData: mapValues(bagAt(live, "data"), decode) };
    },
};

const FIRMWARE = "spec.template.spec.domain.firmware";
const INTERFACES = "spec.template.spec.domain.devices.interfaces";

/** What the cluster gives a VM once, and the guest knows itself by. An apply that left it out could prune it. */
const ASSIGNED = {
    [FIRMWARE]: ["uuid", "serial"],
    "spec.template.metadata.annotations": ["kubevirt.io/pci-topology-version", "kubevirt.io/pci-interface-slot-count"],
};

/** Maps each interface of one VM, given its namesake in another. */
function mapInterfaces<Vm extends Declared>(vm: Vm, other: unknown, map: (own: Bag, namesake?: Bag) => Bag): Vm {
    const own = valuesAt(vm, `${INTERFACES}.*`);
    if (own.length === 0 || !own.every(isBag)) return vm;
    const others = valuesAt(other, `${INTERFACES}.*`).filter(isBag);
    const mapped = own.map((one) =>
        map(
            one,
            others.find(({ name }) => name === one.name),
        ),
    );
    return withValue(vm, INTERFACES, mapped) as Vm;
}

const virtualMachine: Dialect = {
    toSend(declared, live) {
        let sent = mapInterfaces(declared, live, (ours, theirs) => ({
            ...ours,
            macAddress: ours.macAddress || theirs?.macAddress,
        }));
        for (const [path, keys] of Object.entries(ASSIGNED)) {
            for (const key of keys) {
                const value = member(bagAt(sent, path), key) || member(bagAt(live, path), key);
                if (value) sent = withValue(sent, path, { ...bagAt(sent, path), [key]: value }) as Declared;
            }
        }
        return sent;
    },
    toCompare: (declared, live) =>
        mapInterfaces(live, declared, (theirs, ours) => (ours?.macAddress ? theirs : omit(theirs, "macAddress"))),
};

const plain: Dialect = { toSend: (declared) => declared, toCompare: (_declared, live) => live };

export function dialectOf(declared: Declared): Dialect {
    if (isKind(declared, SECRET)) return secret;
    return isKind(declared, VIRTUAL_MACHINE) ? virtualMachine : plain;
}
