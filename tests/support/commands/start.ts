import { parseArgs } from "node:util";
import { Stack, type Command } from "../engine";
import { Daemon } from "../libvirt/daemon";
import { equippedGuest } from "../libvirt/equipped-guest";
import { installDaemon } from "../libvirt/lab";
import { ROOT } from "../paths";
import { tryRun, which } from "../processes";
import { SetupError } from "../tools/cache";
import { isRoot, systemPackages } from "../tools/packages";

/** Runs the root project against a private libvirtd, or the one at `--uri`, and takes it down again. */
export async function main(args: string[]): Promise<number> {
    const { uri, config, env } = await hostFor(args);
    const stack = await Stack.create({
        folder: ROOT,
        config: { ...config, ...(await guestConfig()), "libvirt:uri": uri },
        env,
    });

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
    const { poolName, guestName, address } = up === 0 ? await stack.outputs() : ({} as Record<string, string>);
    if (poolName) await virsh("vol-list", poolName, "--details");
    if (guestName) {
        await virsh("qemu-agent-command", guestName, '{"execute":"guest-get-osinfo"}');
        console.log(`The guest ${guestName} has booted, has the address ${address}, and has answered a command.`);
    }
    const destroy = await pulumi("destroy");
    await virsh("list --all; pool-list --all");
    if (up === 0 && destroy === 0)
        console.log(`The ${guestName ? "guest, its " : ""}volumes and their pool are confirmed gone.`);
    return up || destroy;
}

/** A guest that is built here from Debian's kernel and busybox. It runs a first-boot script, but has no cloud-init. */
async function guestConfig(): Promise<Record<string, string>> {
    try {
        const image = await equippedGuest();
        const firstBoot = { userData: "#!/bin/sh\nrun-agent\n", readyCommand: "ip address | grep 'inet .* eth0'" };
        return { image, domainType: "qemu", memory: "256MiB", ...firstBoot };
    } catch (error) {
        console.log(`No kernel for a guest can be had here, so only the storage is made.\n${error.message}`);
        return {};
    }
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
        return {
            uri,
            config: { userNetworking: "true" },
            env: { HOME: process.env.HOME, SSH_AUTH_SOCK: process.env.SSH_AUTH_SOCK },
        };
    }
    await installDaemon();
    const daemon = await Daemon.start();
    return { uri: daemon.uri, config: { poolPath: daemon.newPath(), userNetworking: String(!isRoot) } };
}
