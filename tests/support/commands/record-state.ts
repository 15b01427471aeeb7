import { copyFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { STATE_VERSION } from "../../../providers/core/state";
import { scratchFolder } from "../cleanup";
import { stackConfig } from "../juju/scale";
import { Daemon } from "../libvirt/daemon";
import { ROOT } from "../paths";
import { run } from "../processes";
import { fixtureFile, fixtureStack, writeFixture } from "../state-fixture";
import { labOf } from "../systems";
import { SetupError } from "../tools/cache";

/** Runs the current format's fixture program against every lab, and keeps the exported stack. */
export async function main(): Promise<number> {
    if (existsSync(fixtureFile(STATE_VERSION, "stack.json")))
        throw new SetupError("This format has its fixture, which must not change.");
    const folder = scratchFolder("labs");
    const lab = async (system: string): Promise<Record<string, never>> =>
        (await labOf(system).startLab(folder, [])) as never;
    const [host, talos, juju, kubevirt] = [
        await Daemon.start(),
        await lab("talos"),
        await lab("juju"),
        await lab("kubevirt"),
    ];
    await run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "ops", "-f", path.join(folder, "key")]);

    const config = {
        "site:poolPath": host.newPath(),
        "site:node": talos.nodes[0],
        "site:factoryUrl": talos.factoryUrl,
        "site:clusterEndpoint": talos.clusterEndpoint,
        "site:publicKey": readFileSync(path.join(folder, "key.pub"), "utf8").trim(),
    };
    const connections = {
        "libvirt:uri": host.uri,
        "kubernetes:kubeconfig": kubevirt.connection["kubeconfig"],
        ...stackConfig(juju.connection),
    };
    const stack = await fixtureStack(STATE_VERSION, { config: { ...config, ...connections } });
    copyFileSync(path.join(ROOT, "examples/quick-start/disk.qcow2.xz"), path.join(stack.folder, "disk.qcow2.xz"));
    await stack.up();
    await stack.up("--refresh", "--expect-no-changes");

    const exported = JSON.parse(await stack.pulumi("stack", "export"));
    for (const resource of exported.deployment.resources) {
        // These hold the paths of this checkout, and the labs' connections.
        delete resource.sourcePosition;
        delete resource.stackTrace;
        if (resource.type.startsWith("pulumi:providers")) resource.inputs = resource.outputs = undefined;
    }
    const fixture = JSON.stringify({ recordedAt: new Date().toISOString(), config, stack: exported });
    writeFixture(STATE_VERSION, JSON.parse(fixture.replaceAll(host.folder, "/srv")));
    return 0;
}
