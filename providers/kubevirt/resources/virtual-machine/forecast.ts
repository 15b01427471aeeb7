/** What an update would do to a guest. KubeVirt decides that only afterwards, so this follows its rules. */
import type { Forecast, Outlook } from "../../../core/forecast";
import { differences, pathInWords } from "../../../util/differences";
import { isBag, valuesAt, type Bag } from "../../../util/values";
import { withPlainQuantities } from "../../objects/meaning";
import { member, type Live } from "../../objects/object";
import { describeGuest, isStuck, needsRestart, runStrategyOf, type Guest } from "../../workloads/guest";
import type { VirtualMachine } from "./inputs";
import { canRestart, isToldToRestart, RESTARTING, restartsForEdits } from "./restart";

/** How a change reaches a running guest. `live` takes a cluster and a guest that are set up for it. */
type Reach = "not needed" | "live" | "restart" | "unknown";

const LIVE =
    /^(domain\.(cpu\.sockets|memory\.guest)|nodeSelector|affinity|tolerations|domain\.devices\.interfaces\[\d+\]\.state)\b/;

/** @param stored The VM as the apply would leave it; nothing if that cannot be told. */
export function foreseeGuest(
    want: VirtualMachine["want"],
    guest: Guest,
    stored: Live | undefined,
    outlook: Outlook<VirtualMachine>,
): Forecast {
    const { object, instance } = guest;
    const strategy = runStrategyOf(want.spec);
    const { unknown } = outlook;
    if (!instance || strategy === "Halted") {
        const starts =
            runStrategyOf(object.spec) === "Halted" && ["Always", "RerunOnFailure", "Once"].includes(strategy);
        return { effects: starts ? ["start the guest"] : [] };
    }
    const reach = stored ? reachOf(object.spec, stored.spec) : "unknown";
    if (canRestart(want, outlook) && isStuck(guest))
        return { effects: reach === "not needed" ? [] : ["replace the instance, which never started"] };
    if (isToldToRestart(want, guest, outlook)) return { effects: [RESTARTING.what], coversHarm: true };

    const isDue = reach === "restart" || (reach === "not needed" && needsRestart(guest));
    if (isDue && restartsForEdits(want, outlook)) return { effects: [RESTARTING.what], coversHarm: true };
    const isAuto = want.restart === "auto" || unknown.includes("restart");
    const mayBeAsked = outlook.allows(RESTARTING) || unknown.includes("spec") || unknown.includes("restart");
    const mayBeDue = reach !== "not needed" || unknown.includes("spec") || describeGuest(guest).restartRequired;
    if (canRestart(want, outlook) && ((isAuto && mayBeAsked && mayBeDue) || unknown.includes("restartOn")))
        return { effects: reach === "live" ? ["change the guest live if KubeVirt can"] : [], possible: [RESTARTING] };
    if (reach === "restart") return { effects: ["not restart the guest: the change waits for its next start"] };
    return { effects: reach === "live" ? ["change the guest live if KubeVirt can, else at its next start"] : [] };
}

function reachOf(before: unknown, after: unknown): Reach {
    const [was, is] = [before, after].map((spec) => withPlainQuantities(valuesAt(spec, "template.spec")[0]));
    const fixed = differences(withoutPluggable(was, was), withoutPluggable(is, was));
    if (fixed.some(({ path }) => !LIVE.test(pathInWords(path)))) return "restart";
    const retyped = ["instancetype", "preference"].flatMap((key) =>
        differences(member(before, key), member(after, key)),
    );
    return retyped.length > 0 || differences(was, is).length > 0 ? "live" : "not needed";
}

/** An instance's spec without the volumes that are plugged live, and the interfaces that would be. */
function withoutPluggable(spec: unknown, running: unknown): Bag {
    const listAt = (root: unknown, path: string) => valuesAt(root, `${path}.*`).filter(isBag);
    const volumes = listAt(spec, "volumes").filter((one) => valuesAt(one, "*.hotpluggable").includes(true));
    const interfaces = listAt(spec, "domain.devices.interfaces").filter(
        ({ name, bridge, sriov }) =>
            (bridge ?? sriov) && !listAt(running, "domain.devices.interfaces").some((one) => one.name === name),
    );
    const without = (path: string, plugged: Bag[]) =>
        listAt(spec, path).filter(({ name }) => !plugged.some((one) => one.name === name));
    const [domain, devices] = ["domain", "domain.devices"].map((path) => valuesAt(spec, path).find(isBag));
    return {
        ...(spec as Bag),
        volumes: without("volumes", volumes),
        networks: without("networks", interfaces),
        domain: {
            ...domain,
            devices: {
                ...devices,
                disks: without("domain.devices.disks", volumes),
                interfaces: without("domain.devices.interfaces", interfaces),
            },
        },
    };
}
