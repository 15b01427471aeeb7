/** A node in maintenance gets its first config, and installs itself. */
import { discards } from "../../../core/harm";
import { act, failed, type Verdict } from "../../../core/verdict";
import { ConfirmedError } from "../../../util/errors";
import { formatSize } from "../../../util/size";
import { SECOND } from "../../../util/time";
import type { NodeApi } from "../../client/node-api";
import type { TalosClient } from "../../system";
import { secureBootMismatch } from "./boot";
import { goalOf } from "./goal";
import type { MachineAttempt, MachineShape, MachineView, Want } from "./shape";
import { ADDRESSES, passOn } from "./writes";

export const FIRST_APPLY = "give it its first config";

export const INSTALLING = discards("install Talos over what its disk holds", {
    askedBy: ["config", "secrets", ...ADDRESSES],
});

/** A node answers from maintenance for a moment after it has taken a config. */
const LEAVING_MAINTENANCE = { grace: 30 * SECOND };

export function judgeBlank(want: Want, { done }: MachineView): Verdict<MachineShape> {
    if (done.has(FIRST_APPLY)) {
        const causes = "check installDisk, and that the node can pull its installer. Its console has the reason";
        return failed(
            `it took its config and is in maintenance again, so the install failed: ${causes}`,
            LEAVING_MAINTENANCE,
        );
    }
    const run = (client: TalosClient, attempt: MachineAttempt) =>
        client.visitInMaintenance(attempt.notes.inMaintenanceAt ?? want.node, want, async (api) => {
            const obstacle = await installObstacle(api, want);
            if (obstacle) throw new ConfirmedError(obstacle);
            const { memo } = attempt;
            // What is remembered was true of an earlier installation.
            for (const key of Object.keys(memo)) delete memo[key as keyof typeof memo];
            passOn(await api.apply(want.config, "auto"), attempt);
        });
    return act(FIRST_APPLY, run, { harm: INSTALLING, slow: true });
}

/** From 1.9 on, a node takes a config that names a disk that it does not have. */
export async function installObstacle(api: NodeApi, want: Want): Promise<string | undefined> {
    const disks = await api.disks();
    // One that booted from a disk image installs nothing.
    if (disks.some(({ systemDisk }) => systemDisk)) return undefined;
    const { installDisk = "" } = goalOf(want);
    const usable = disks
        .filter(({ readonly }) => !readonly)
        .map(({ deviceName, size }) => ({ path: deviceName.replace(/^(?!\/)/, "/dev/"), size: Number(size) }));
    // A link, as in /dev/disk/by-id, is not listed.
    if (/^\/dev\/\w+$/.test(installDisk) && !usable.some(({ path }) => path === installDisk)) {
        const choice = usable.map(({ path, size }) => `${path} (${formatSize(size)})`).join(", ") || "none";
        return `it has no disk ${installDisk} to install on. Set installDisk to one that it has: ${choice}`;
    }
    const firmware = await api.firmware();
    return firmware?.secureBoot ? secureBootMismatch(want, firmware) : undefined;
}
