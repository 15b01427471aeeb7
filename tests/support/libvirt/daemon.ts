/** A private libvirtd that touches none of the host's sockets, bridges or firewall rules. */
import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { atEnd, oncePerFile, scratchFolder } from "../cleanup";
import { descendants, run, start, tryRun, until, which, type Running } from "../processes";
import { isRoot } from "../tools/packages";

/**
 * Ends with the daemon. The shell stays as PID 1 to reap children, without which a guest's start stalls. `LIBVIRT_USR`
 * names another system's /usr, whose libvirt and QEMU then run in place of the host's.
 */
const IN_NAMESPACES = `set -e
mount -t tmpfs tmpfs /run
mkdir /run/lock
mount -t sysfs sysfs /sys
if [ -n "$3" ]; then mount --bind "$3" /usr; fi
for place in run etc var/lib var/log var/cache; do
    mkdir -p "/$place/libvirt" "$1/$place"
    mount --bind "$1/$place" "/$place/libvirt"
done
ip link set lo up
# Where root may use KVM and QEMU's user may not, libvirt probes QEMU anew, for seconds, on every other call.
if [ "$(stat -c %a /dev/kvm 2>/dev/null)" = 600 ]; then
    install -m 0 /dev/null "$1/no-kvm"
    mount --bind "$1/no-kvm" /dev/kvm
fi
while :; do libvirtd $2 || true; sleep 0.2; done`;

const AS_USER = "while :; do setpriv --pdeathsig KILL libvirtd; sleep 0.2; done";

export interface DaemonOptions {
    /** More lines for libvirtd.conf. */
    config?: string;
    /** Arguments for libvirtd, as root. */
    flags?: string;
    /** Leave the host's UUID to libvirt, which makes up a new one at each start where the firmware gives none. */
    withoutHostUuid?: boolean;
    /** The language of its messages, such as `de`. */
    language?: string;
}

export class Daemon {
    readonly folder = scratchFolder("libvirt");
    /** As root it is a system daemon in namespaces of its own; otherwise the user's daemon, which has no networks. */
    readonly socket = path.join(this.folder, isRoot ? "run/libvirt-sock" : "run/libvirt/libvirt-sock");
    readonly uri = this.uriAt(this.socket);
    readonly connection = { uri: this.uri };
    private wrapper: Running;
    private pools = 0;

    static async start(options: DaemonOptions = {}): Promise<Daemon> {
        const daemon = new Daemon();
        await daemon.launch(options);
        return daemon;
    }

    uriAt(socket: string): string {
        return `qemu+unix:///${isRoot ? "system" : "session"}?socket=${socket}`;
    }

    /** The output of a `virsh` command that must succeed. */
    async virsh(...args: string[]): Promise<string> {
        return (
            await run("virsh", ["--quiet", "--connect", this.uri, ...args], {
                env: { ...process.env, LC_ALL: "C.UTF-8" },
            })
        ).trim();
    }

    /** The lines of a `virsh` listing, such as `pool-list --all --name`. */
    async list(...args: string[]): Promise<string[]> {
        return (await this.virsh(...args))
            .split("\n")
            .map((line) => line.trim())
            .filter(Boolean);
    }

    /** A path for a pool's directory that does not exist yet. */
    newPath(): string {
        return path.join(this.folder, `pool-${++this.pools}`);
    }

    /** Makes a directory pool as an operator would, and gives its path. */
    async addPool(name: string, directory = this.newPath()): Promise<string> {
        mkdirSync(directory, { recursive: true });
        await this.virsh("pool-define-as", name, "dir", "--target", directory);
        await this.virsh("pool-start", name);
        return directory;
    }

    /** The process id of libvirtd itself. */
    get pid(): number {
        return descendants(this.wrapper.child.pid).find(({ command }) => command.startsWith("libvirtd "))?.pid;
    }

    /** The command line that runs a program among the daemon's networks and mounts. Root only. */
    inside(...command: string[]): [string, string[]] {
        return ["nsenter", ["--target", String(this.pid), "--net", "--mount", ...command]];
    }

    /** Kills libvirtd, and waits for the next one. Guests keep running. */
    async restart(): Promise<void> {
        const { pid } = this;
        process.kill(pid, "SIGKILL");
        await until("libvirtd to end", () => this.pid !== pid);
        await this.ready();
    }

    private async launch({ config = "", flags = "", withoutHostUuid, language }: DaemonOptions): Promise<void> {
        const etc = path.join(this.folder, isRoot ? "etc" : "etc/libvirt");
        mkdirSync(etc, { recursive: true });
        mkdirSync(path.join(this.folder, "run"));
        chmodSync(path.join(this.folder, "run"), 0o755);
        const identity = withoutHostUuid ? "" : `host_uuid = "${randomUUID()}"`;
        writeFileSync(
            path.join(etc, "libvirtd.conf"),
            `auth_unix_rw = "none"\nunix_sock_rw_perms = "0700"\n${identity}\n${config}\n`,
        );
        const qemu = [
            'security_driver = "none"',
            "cgroup_controllers = []",
            "namespaces = []",
            'stdio_handler = "file"',
        ];
        writeFileSync(path.join(etc, "qemu.conf"), `${qemu.join("\n")}\n`);

        const at = (name: string) => path.join(this.folder, name);
        const env = {
            PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
            ...(language && { LANGUAGE: language, LC_ALL: "C.UTF-8" }),
        };
        const userFolders = {
            HOME: this.folder,
            XDG_RUNTIME_DIR: at("run"),
            XDG_CONFIG_HOME: at("etc"),
            XDG_CACHE_HOME: at("cache"),
        };
        const namespaces = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
        const command = isRoot
            ? [...namespaces, "sh", "-c", IN_NAMESPACES, "sh", this.folder, flags, process.env.LIBVIRT_USR ?? ""]
            : ["sh", "-c", AS_USER];
        this.wrapper = start("setpriv", ["--pdeathsig", "KILL", ...command], {
            env: isRoot ? env : { ...env, ...userFolders },
        });
        // A user's guests are in no namespace of ours, and would outlive the daemon.
        if (!isRoot)
            atEnd(async () =>
                Promise.all((await this.list("list", "--name")).map((name) => this.virsh("destroy", name))),
            );
        await this.ready();
    }

    private async ready(): Promise<void> {
        const answers = async () =>
            (
                await tryRun("virsh", ["--connect", this.uri, "version"], {
                    env: { ...process.env, LIBVIRT_AUTOSTART: "0" },
                })
            ).code === 0;
        await until("libvirtd to answer", answers).catch((error) => {
            throw new Error(`libvirtd (${which("libvirtd")}) did not start:\n${this.wrapper.output()}`, {
                cause: error,
            });
        });
    }
}

/** The daemon that the tests of one file share, and a second one for tests that need another host. */
export const daemon = oncePerFile(() => Daemon.start());
export const otherDaemon = oncePerFile(() => Daemon.start());
