/** What a preview says of a domain: what changes live, what waits for a boot, and what interrupts the guest. */
import type { Forecast, Outlook } from "../../../core/forecast";
import type { Harm } from "../../../core/harm";
import { listSome } from "../../../util/values";
import { disksOf, nicsOf } from "../../guests/reading";
import { isBeingAdopted } from "../../identity/adoption";
import type { Xml } from "../../xml";
import { differences } from "../../xml/tree";
import { judgeDefinition, planFor } from "./definition";
import { describeDevice, harmsOfDefining, RESTART, SHUTDOWN, unplugging } from "./harms";
import { deviceChanges, needingBoot, stepOf } from "./hotplug";
import type { DomainWant } from "./inputs";
import { awaitingBoot, changesBootDisk, planOf, shouldRun } from "./judge";
import { awaitsNewInstance, fixedAtBoot, outdatedLeases } from "./power";
import type { Domain, Plan } from "./shape";

type Seen = Domain["seen"];

export function foreseeDomain(want: DomainWant, seen: Seen | undefined, earlier: Outlook<Domain>): Forecast {
    const { verdict, unknown, notes } = earlier;
    if (!seen || !verdict) return {};
    const outlook = { ...earlier, memo: { ...earlier.memo, ...verdict.remember } };
    const plan = planOf(want, seen, outlook);
    // A volume that is missing may be one that the same `up` makes.
    const possible = possibleHarms(want, seen, notes.missing ? [...unknown, "disks"] : unknown, outlook);
    if (!plan || verdict.kind === "failed") return { possible };
    if (!seen.live) {
        const starts = shouldRun(want, outlook) || outlook.memo.restarting;
        const bootsTwice = seen.isSaved || want.interfaces?.some(({ addresses }) => addresses?.length);
        const again = starts && bootsTwice && mayRestart(want, seen, outlook) ? [RESTART] : [];
        const start = seen.isSaved ? "start the guest from its saved state" : "start the guest";
        return { possible: [...possible, ...again], effects: starts ? [start] : [] };
    }
    if (shouldRun(want, outlook) === false) return { possible, effects: [SHUTDOWN.what] };
    const forecast = whileRunning(plan, seen, seen.live, outlook);
    return { ...forecast, possible: [...possible, ...(forecast.possible ?? [])] };
}

const mayRestart = (want: DomainWant, seen: Seen, outlook: Outlook<Domain>) =>
    want.restart === "auto" && !isBeingAdopted(seen.handle, outlook) && outlook.allows(RESTART);

function whileRunning(plan: Plan, seen: Seen, live: Xml, outlook: Outlook<Domain>): Forecast {
    const isRedefined = !!judgeDefinition(plan, seen, outlook);
    const next = isRedefined ? plan.edited : seen.defined;
    const changes = deviceChanges(next, live);
    const stuck = changesBootDisk(next, live) ? changes : needingBoot(changes, outlook);
    const { want } = plan.context;
    const unread = [...outdatedLeases(want, seen), ...awaitsNewInstance(want, outlook)];
    const awaiting = isRedefined
        ? [...hardwareChanges(plan, live, outlook), ...stuck.map(stepOf), ...unread]
        : awaitingBoot(plan, seen, outlook);
    const reasons = listSome([...new Set(awaiting)]);
    const losses = isRedefined ? harmsOfDefining(plan, seen.defined, outlook).map(({ what }) => what) : [];
    const restarts = mayRestart(want, seen, outlook);
    if (restarts && reasons) return { effects: [...losses, `${RESTART.what}, for ${reasons}`], coversHarm: true };

    const atOnce = changes.filter((change) => !stuck.includes(change));
    const plugged = atOnce.map(({ verb, device }) => {
        if (verb === "detach") return `take ${describeDevice(device)} from the running guest`;
        return verb === "attach"
            ? `plug in ${describeDevice(device)}, live`
            : `take the old source from the running guest, and give it ${describeDevice(device)}`;
    });
    const unplugged = atOnce.flatMap(({ verb, device }) => (verb === "detach" ? [unplugging(device).what] : []));
    const later = reasons ? [`leave the guest running. These wait for its next boot: ${reasons}`] : [];
    const effects = [...losses.filter((loss) => !unplugged.includes(loss)), ...plugged, ...later];
    // Only the guest and libvirt know whether they take a change live.
    const fallback = { ...RESTART, what: `${RESTART.what}, if it does not take the change live` };
    return {
        effects: effects.length > 0 || !isRedefined ? effects : ["leave the guest running as it is"],
        possible: restarts && (isRedefined || atOnce.length > 0) ? [fallback] : [],
        coversHarm: true,
    };
}

/** What the plan has and the running guest lacks, and what the program no longer declares. */
function hardwareChanges({ context, declared }: Plan, live: Xml, { before, memo }: Outlook<Domain>): string[] {
    const wanted = fixedAtBoot(declared);
    const gained = differences(wanted, live).filter((path) => !memo.written?.rewritten?.includes(path));
    const edited = BEYOND_COMPARISON.filter(
        (input) => before && JSON.stringify(before.inputs[input]) !== JSON.stringify(context.want[input]),
    );
    if (!before || context.adopted) return [...gained, ...edited];
    const { disks, interfaces } = context.want;
    const former = planFor({ ...context, want: { ...before.inputs, disks, interfaces, xml: undefined } });
    return [...gained, ...differences(fixedAtBoot(former.declared), wanted), ...edited];
}

/** Inputs that take a boot, and whose change a running guest's document does not show. */
const BEYOND_COMPARISON = ["cpu", "firmware", "secureBoot", "xml", "ignition", "combustion"] as const;

function possibleHarms(want: DomainWant, seen: Seen, unknown: string[], outlook: Outlook<Domain>): Harm[] {
    const isOpen = ({ askedBy = [] }: Harm) => askedBy.some((input) => unknown.includes(input));
    const takings = [
        { devices: disksOf(seen.defined), what: "take the old disk from the guest, if a volume changes" },
        { devices: nicsOf(seen.defined), what: "take the old interface from the guest, if a network changes" },
    ].flatMap(({ devices: [device], what }) => (device ? [{ ...unplugging(device), what }] : []));
    const restarts = (want.restart === "auto" || unknown.includes("restart")) && !isBeingAdopted(seen.handle, outlook);
    return [...takings, ...(seen.live ? [SHUTDOWN, ...(restarts ? [RESTART] : [])] : [])].filter(isOpen);
}
