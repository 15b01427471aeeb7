/** A dense 1 GiB image over SSH, beside `virsh vol-upload`. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { appendFileSync, statSync } from "node:fs";
import path from "node:path";
import { GiB, MiB } from "../../providers/util/size";
import { volume } from "../../providers/libvirt/resources/volume";
import { scratchFolder } from "../support/cleanup";
import { Driver } from "../support/driver";
import { Daemon } from "../support/libvirt/daemon";
import { installDaemon } from "../support/libvirt/lab";
import { Sshd } from "../support/libvirt/remote-ssh";
import { virshOverSsh } from "../support/libvirt/remote-virsh";
import { median, reportRatio, seconds } from "./measure";

const ROUNDS = 3;

export async function bench(): Promise<void> {
    await installDaemon();
    const host = await Daemon.start();
    const sshd = await Sshd.start(host);
    const virsh = virshOverSsh(sshd);
    await host.addPool("bench");
    const source = path.join(scratchFolder("bench"), "dense.raw");
    const block = randomBytes(16 * MiB);
    for (let size = 0; size < GiB; size += block.length) appendFileSync(source, block);

    const [ours, theirs] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
        const driver = new Driver(volume);
        ours.push(await seconds(() => driver.up({ pool: "bench", source, connection: sshd.connection() })));
        assert.equal(statSync(driver.outputs.path).size, GiB);
        await driver.destroy();
        const upload = `vol-create-as bench theirs 1G --allocation 0; vol-upload --pool bench theirs ${source}`;
        theirs.push(await seconds(() => virsh(upload)));
        await host.virsh("vol-delete", "--pool", "bench", "theirs");
    }
    reportRatio("1 GiB upload over SSH: our provider / virsh", median(ours), median(theirs), { atMost: 1 });
}
