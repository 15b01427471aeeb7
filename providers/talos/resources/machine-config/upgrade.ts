/** A node gets another image, or the same with another command line. */
import { interrupts, type Harm } from "../../../core/harm";
import { act, type Act } from "../../../core/verdict";
import { MINUTE } from "../../../util/time";
import { cordon, evictPods, uncordon } from "../../cluster/drain";
import { requireSpareForReboot } from "../../cluster/etcd";
import { KubernetesApi } from "../../cluster/kubernetes-api";
import type { TalosClient } from "../../system";
import { argumentGap } from "./boot";
import { factsOf, goalOf, imageGap } from "./goal";
import type { MachineAttempt, MachineShape, MachineView, Reading, Want } from "./shape";
import { ADDRESSES, expectReadyAgain, expectReboot, guardsQuorum, lockFor, snapshotFirst } from "./writes";

const ASKING = ["talosVersion", "upgrade", "allowDowngrade", ...ADDRESSES];

export interface Upgrade {
    /** Completes "it runs …". */
    gap: string;
    harm: Harm;
}

/** Nothing if the node runs what is declared. Kernel arguments that no diff or refresh has shown are left alone. */
export function upgradeDue(want: Want, seen: Reading, view: MachineView): Upgrade | undefined {
    const otherImage = imageGap(want, seen, view);
    if (otherImage) return { gap: otherImage, harm: harmOfReimaging(want, seen, view) };
    const gap = argumentGap(want, seen, view);
    const harm = interrupts("upgrade it to the same image, with a reboot, to change its kernel arguments", {
        askedBy: [...ASKING, ...(view.memo.retiredArgs ? ["config"] : [])],
    });
    return gap && view.allows(harm) ? { gap, harm } : undefined;
}

function harmOfReimaging(want: Want, seen: Reading, { before }: MachineView): Harm {
    const { version = seen.version, schematic, installer } = goalOf(want);
    const hadInstaller = () => factsOf({ active: before?.inputs.config ?? "" }, want).installer === installer;
    // Where state has the declared image already, the node left it behind Pulumi's back, and a config's diff says nothing.
    const wasThere =
        before?.outputs.version === version && (schematic ? before.outputs.schematic === schematic : hadInstaller());
    const how = version === seen.version ? `to another image of ${version}` : `from ${seen.version} to ${version}`;
    return interrupts(`upgrade it ${how}, with a reboot`, { askedBy: [...ASKING, ...(wasThere ? [] : ["config"])] });
}

export function upgrade(want: Want, seen: Reading, { notes }: MachineView, harm: Harm): Act<MachineShape> {
    if (notes.installedIn === seen.bootId) return drainAndReboot(want, seen, harm);
    const { installer = "", schematic } = goalOf(want);
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client.visit(want, async (api) => {
            if (guardsQuorum(want, seen)) await requireSpareForReboot(api);
            if (seen.etcd === "healthy") await snapshotFirst(api, want, attempt);
            expectReadyAgain(seen, attempt);
            // Noted first, so that a rollback is known for one even if the reply is lost.
            attempt.notes.upgradedIn = seen.bootId;
            // Talos's own check of etcd can never pass on a control plane that has none yet.
            const next = await api.upgrade(installer, want.force || seen.etcd === "none");
            if (next === "awaits a reboot") return void (attempt.notes.installedIn = seen.bootId);
            expectReboot(seen, attempt);
            if (!schematic) attempt.memo.customInstaller = installer;
        });
    return act(`upgrade it to ${installer}`, run, { harm, lock: lockFor(want, seen), repeatAfter: MINUTE, slow: true });
}

function drainAndReboot(want: Want, seen: Reading, harm: Harm): Act<MachineShape> {
    const { installer, schematic } = goalOf(want);
    const name = want.force ? undefined : seen.registration?.name;
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client.visit(want, async (api) => {
            if (name) {
                const kubernetes = await KubernetesApi.near(client, want, api, !!seen.etcd);
                if (await cordon(kubernetes, name)) attempt.memo.cordoned = name;
                await evictPods(kubernetes, name);
            }
            if (guardsQuorum(want, seen)) await requireSpareForReboot(api);
            await api.reboot();
            expectReboot(seen, attempt);
            if (!schematic) attempt.memo.customInstaller = installer;
        });
    return act("drain it and reboot it", run, { harm, lock: lockFor(want, seen), repeatAfter: MINUTE, slow: true });
}

/** Nothing unless our own cordon is on the node. */
export function liftCordon(want: Want, seen: Reading, { memo }: MachineView): Act<MachineShape> | undefined {
    const name = seen.registration?.isCordonedByUs ? seen.registration.name : memo.cordoned;
    if (name === undefined) return undefined;
    return act("uncordon it", (client, attempt) =>
        client.visit(want, async (api) => {
            await uncordon(await KubernetesApi.near(client, want, api, !!seen.etcd), name);
            delete attempt.memo.cordoned;
        }),
    );
}
