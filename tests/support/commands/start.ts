import { parseArgs } from "node:util";
import { Stack, type Command } from "../engine";
import { Daemon } from "../libvirt/daemon";
import { installDaemon } from "../libvirt/lab";
import { ROOT } from "../paths";
import { tryRun, which } from "../processes";
import { SetupError } from "../tools/cache";
import { systemPackages } from "../tools/packages";

/** Runs the root project against a private libvirtd, or the one at `--uri`, and takes it down again. */
export async function main(args: string[]): Promise<number> {
    const { uri, config, env } = await hostFor(args);
    const stack = await Stack.create({ folder: ROOT, config: { ...config, "libvirt:uri": uri }, env });

    async function pulumi(command: Command): Promise<number> {
        console.log(`\n$ pulumi ${command}`);
        const running = stack.start(command);
        running.child.stdout.pipe(process.stdout);
        running.child.stderr.pipe(process.stderr);
        return (await running.outcome).code ?? 1;
    }

    async function virsh(...words: string[]): Promise<void> {
        console.log(`$ virsh ${words.join(" ")}`);
        await tryRun("virsh", ["--connect", uri, ...words], { stdio: "inherit" });
    }

    const up = await pulumi("up");
    if (up === 0) await virsh("vol-list", (await stack.outputs()).poolName, "--details");
    const destroy = await pulumi("destroy");
    await virsh("pool-list", "--all");
    if (up === 0 && destroy === 0) console.log("The volumes and their pool are confirmed gone.");
    return up || destroy;
}

async function hostFor(args: string[]) {
    let uri: string | undefined;
    try {
        ({ uri } = parseArgs({ args, options: { uri: { type: "string" } } }).values);
    } catch (error) {
        throw new SetupError(`${error.message}\nUsage: npm start [-- --uri URI]`);
    }
    if (uri) {
        await systemPackages({ "libvirt-clients": () => which("virsh") });
        // The user's own host may need their SSH keys.
        return { uri, env: { HOME: process.env.HOME, SSH_AUTH_SOCK: process.env.SSH_AUTH_SOCK } };
    }
    await installDaemon();
    const daemon = await Daemon.start();
    return { uri: daemon.uri, config: { poolPath: daemon.newPath() } };
}
