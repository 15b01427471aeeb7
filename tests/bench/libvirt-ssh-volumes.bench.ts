/** Many small operations over SSH, beside a `virsh` call for each. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { Stack } from "../support/engine";
import { Deployment } from "../../providers/core/deployment";
import { volume } from "../../providers/libvirt/resources/volume";
import { Driver } from "../support/driver";
import { Daemon } from "../support/libvirt/daemon";
import { installDaemon } from "../support/libvirt/lab";
import { Sshd } from "../support/libvirt/remote-ssh";
import { virshOverSsh } from "../support/libvirt/remote-virsh";
import { cost, report, seconds } from "./measure";

const COUNT = 100;
/** As the engine does on two cores. */
const AT_ONCE = 8;

export async function bench(): Promise<void> {
    await installDaemon();
    const host = await Daemon.start();
    const sshd = await Sshd.start(host);
    const connection = sshd.connection();
    const names = Array.from({ length: COUNT }, (_, index) => `volume-${index}`);
    const logins = () => sshd.count(/Accepted publickey/);
    const folders = [await host.addPool("provider"), await host.addPool("engine"), await host.addPool("virsh")];

    // Here the provider is compiled from source on first use. The whole `up` below includes loading it.
    const first = new Driver(volume);
    await first.up({ pool: "provider", size: "1GiB", format: "raw", connection });
    await first.destroy();

    const deployment = new Deployment();
    const waiting = [...names];
    async function worker() {
        for (let name = waiting.pop(); name; name = waiting.pop()) {
            await new Driver(volume, { deployment }).up({
                pool: "provider",
                name,
                size: "1GiB",
                format: "raw",
                connection,
            });
        }
    }
    const provider = await seconds(() => Promise.all(Array.from({ length: AT_ONCE }, worker)));
    deployment.close();

    const stack = await Stack.create({
        program: `for (const name of ${JSON.stringify(names)}) {
            new libvirt.Volume(name, { pool: "engine", name, size: "1GiB", format: "raw" });
        }`,
        config: { "libvirt:uri": connection.uri, "libvirt:ssh": connection.ssh },
    });
    const earlier = logins();
    const engine = (await cost(stack, "up")).seconds;
    report(`SSH logins in an up of ${COUNT} volumes`, logins() - earlier, "", { atMost: 1 });

    const virsh = virshOverSsh(sshd);
    const baseline = await seconds(async () => {
        for (const name of names)
            await virsh("vol-create-as", "virsh", name, "1G", "--format", "raw", "--allocation", "0");
    });
    for (const folder of folders) assert.equal(readdirSync(folder).length, COUNT);

    const detail = (ours: number) => `${baseline.toFixed(2)} s / ${ours.toFixed(2)} s`;
    report(
        `${COUNT} volumes over SSH: a virsh call each / our provider`,
        baseline / provider,
        "x",
        { atLeast: 10 },
        detail(provider),
    );
    report(
        `${COUNT} volumes over SSH: a virsh call each / a whole up`,
        baseline / engine,
        "x",
        undefined,
        detail(engine),
    );
}
