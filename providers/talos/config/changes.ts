/** Where two machine configs differ, and which of those values people may see. */
import type { Change } from "../../core/forecast";
import { differences, type Path } from "../../util/differences";
import { leavesIn, type Bag } from "../../util/values";
import { kindOf, readConfigOrNothing } from "./documents";
import { isOpenMap, words } from "./fields";
import { essence } from "./inspect";

/** Maps whose values anyone on the node or in the cluster can read. */
const PUBLIC_MAPS = words("labels nodeLabels nodeTaints sysctls sysfs taints");
/** The few of the kernel's settings that hold a key. */
const KERNEL_KEYS = /key|secret|passw/i;

/** Fields that hold an address, a name, a size or a choice. All others may be secret: arguments, files, environments. */
const PUBLIC_FIELDS = words(`
    address addresses advertisedSubnets auto bondMode certSANs clusterDNS clusterName destination disk dnsDomain
    endpoint endpoints except gateway hostname image interface interfaces ip link links listenSubnets match maxSize
    metric minSize mode model mtu name nameservers network podSubnets port ports protocol searchDomains serial servers
    serviceSubnets size subnet type validSubnets vlanID vlanId wwid`);

/** A login before a URL's host, or a query after it. */
const CREDENTIALS_IN_URL = /@(?!sha256:)|\?/;

function isPublic(path: Path, values: unknown[]): boolean {
    const keys = path.filter((key) => typeof key === "string");
    const [parent = "", field = ""] = [keys.at(-2), keys.at(-1)];
    const leaves = leavesIn(values);
    if (leaves.some((leaf) => CREDENTIALS_IN_URL.test(String(leaf)))) return false;
    if (leaves.every((leaf) => typeof leaf === "boolean")) return true;
    if (!isOpenMap(keys.slice(0, -1))) return PUBLIC_FIELDS.has(field);
    return PUBLIC_MAPS.has(parent) && !isOpenMap(keys.slice(0, -2)) && !KERNEL_KEYS.test(field);
}

/** The main document's fields, and beside them each other document under its kind and name. */
function asOneTree(config: Bag[]): Bag {
    const tree: Bag = {};
    for (const document of config) {
        const [kind, name] = [kindOf(document), document.name];
        const fields = essence({ ...document, apiVersion: null, kind: null, name: null }) as Bag;
        if (!kind) Object.assign(tree, fields);
        else tree[kind] = typeof name === "string" ? { ...(tree[kind] as Bag | undefined), [name]: fields } : fields;
    }
    return tree;
}

/** Each path begins with `config`. None where either text cannot be read. */
export function configChanges(before: string, after: string): Change[] {
    const [was, is] = [readConfigOrNothing(before), readConfigOrNothing(after)];
    if (was.length === 0 || is.length === 0) return [];
    return differences(asOneTree(was), asOneTree(is), ["config"]).map((change) => ({
        ...change,
        isPublic: isPublic(change.path, [change.from, change.to]),
    }));
}
