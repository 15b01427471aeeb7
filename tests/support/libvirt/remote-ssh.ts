/** A real sshd on loopback, in front of a private libvirtd. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import path from "node:path";
import { atEnd, scratchFolder } from "../cleanup";
import { freePort, run, start, until, which, type Running } from "../processes";
import { isRoot, systemPackages } from "../tools/packages";
import type { Daemon } from "./daemon";

export const PASSWORD = "correct horse 'battery' ä";

/** As root, sshd gets accounts of its own, and finds the private daemon where a host's would be. */
const IN_NAMESPACES = `set -e
mount -t tmpfs tmpfs /run
mkdir /run/sshd /run/libvirt
mount --bind "$2/run" /run/libvirt
mount -t tmpfs tmpfs /var/log
for file in passwd shadow pam.d; do mount --bind "$1/$file" "/etc/$file"; done
"$3" -D -e -f "$1/sshd_config"`;

export function installSsh(): Promise<void> {
    return systemPackages({
        "openssh-server": () => which("sshd"),
        "openssh-client": () => which("ssh-keygen"),
        "netcat-openbsd": () => existsSync("/bin/nc.openbsd") || (!which("apt-get") && which("nc")),
        openssl: () => which("openssl"),
    });
}

export interface Key {
    file: string;
    text: string;
    /** `type base64`. */
    publicKey: string;
    fingerprint: string;
}

export async function newKey(type = "ed25519", ...flags: string[]): Promise<Key> {
    await installSsh();
    const file = path.join(scratchFolder("key"), `id_${type}`);
    const size = type === "rsa" ? ["-b", "2048"] : [];
    const printed = await run("ssh-keygen", ["-t", type, ...size, "-C", "", "-N", "", ...flags, "-f", file]);
    const publicKey = readFileSync(`${file}.pub`, "utf8").trim();
    return { file, text: readFileSync(file, "utf8"), publicKey, fingerprint: /SHA256:\S+/.exec(printed)[0] };
}

/** The socket of a new agent that holds these keys. */
export async function startAgent(...keys: Key[]): Promise<string> {
    const socket = path.join(scratchFolder("agent"), "sock");
    start("setpriv", ["--pdeathsig", "KILL", "ssh-agent", "-D", "-a", socket]);
    await until("the agent to listen", () => existsSync(socket));
    await run(
        "ssh-add",
        keys.map(({ file }) => file),
        { env: { ...process.env, SSH_AUTH_SOCK: socket } },
    );
    return socket;
}

/** An empty home for this process until the file's tests end, so that none of the user's keys or hosts is used. */
export function privateHome(): string {
    const saved = { HOME: process.env.HOME, SSH_AUTH_SOCK: process.env.SSH_AUTH_SOCK };
    atEnd(() => {
        for (const [name, value] of Object.entries(saved)) {
            if (value === undefined) delete process.env[name];
            else process.env[name] = value;
        }
    });
    const home = (process.env.HOME = scratchFolder("home"));
    delete process.env.SSH_AUTH_SOCK;
    mkdirSync(path.join(home, ".ssh"));
    writeFileSync(
        path.join(home, ".ssh/config"),
        "ProxyJump none\nStrictHostKeyChecking yes\nGlobalKnownHostsFile none\n",
    );
    return home;
}

export class Sshd {
    readonly folder = scratchFolder("sshd");
    /** May use libvirt. As root there is also `visitor`, who may not. Both have `PASSWORD`. */
    readonly user = isRoot ? "operator" : userInfo().username;
    port: number;
    hostKeys: { ed25519: Key; ecdsa: Key };
    /** A key that may log in. */
    key: Key;
    private server: Running;

    private constructor(readonly daemon: Daemon) {}

    /** `config` is more of sshd_config, and wins. `amongGuests` puts it on the daemon's own loopback: see `farConnection`. */
    static async start(daemon: Daemon, config = "", { amongGuests = false } = {}): Promise<Sshd> {
        const sshd = new Sshd(daemon);
        await sshd.launch(config, amongGuests);
        return sshd;
    }

    uri(parameters: Record<string, string> = {}, { user = this.user, port = this.port } = {}): string {
        const query = new URLSearchParams({ ...(!isRoot && { socket: this.daemon.socket }), ...parameters }).toString();
        return `qemu+ssh://${user}@127.0.0.1:${port}/${isRoot ? "system" : "session"}${query && `?${query}`}`;
    }

    /** A `connection` input that needs no file. */
    connection(parameters?: Record<string, string>, where?: { user?: string; port?: number }) {
        const ssh = { privateKey: this.key.text, hostKey: this.hostKeys.ed25519.fingerprint, configFile: "/dev/null" };
        return { uri: this.uri(parameters, where), ssh: { ...ssh, agent: false as const } };
    }

    /** The same for an sshd among the guests, which only a program in their network namespace can reach. */
    farConnection() {
        const { uri, ssh } = this.connection();
        const configFile = path.join(this.folder, "ssh_config");
        writeFileSync(configFile, `ProxyCommand ${this.amongGuests.join(" ")} nc %h %p\n`);
        return { uri, ssh: { ...ssh, configFile } };
    }

    private get amongGuests(): string[] {
        return ["nsenter", "--target", String(this.daemon.pid), "--net"];
    }

    knownHostsLine(key = this.hostKeys.ed25519): string {
        return `[127.0.0.1]:${this.port} ${key.publicKey}\n`;
    }

    authorize(key: Key): Key {
        writeFileSync(path.join(this.folder, "authorized_keys"), `${key.publicKey}\n`, { flag: "a" });
        return key;
    }

    /** How often the log has this. */
    count(pattern: RegExp): number {
        return this.server
            .output()
            .split("\n")
            .filter((line) => pattern.test(line)).length;
    }

    private async launch(config: string, amongGuests: boolean): Promise<void> {
        const write = (name: string, ...lines: string[]) =>
            writeFileSync(path.join(this.folder, name), `${lines.join("\n")}\n`);
        this.hostKeys = { ed25519: await newKey(), ecdsa: await newKey("ecdsa") };
        this.key = this.authorize(await newKey());
        this.port = await freePort();
        write(
            "sshd_config",
            config,
            `ListenAddress 127.0.0.1:${this.port}`,
            ...Object.values(this.hostKeys).map(({ file }) => `HostKey ${file}`),
            `AuthorizedKeysFile ${this.folder}/authorized_keys`,
            ...[
                "PidFile none",
                "StrictModes no",
                "PermitRootLogin yes",
                "KbdInteractiveAuthentication no",
                "LogLevel VERBOSE",
            ],
            // A user's own login must not lead to the user's own daemon.
            ...(isRoot ? [] : [`SetEnv XDG_RUNTIME_DIR=${this.daemon.folder}/run`, "PasswordAuthentication no"]),
        );
        let command = [which("sshd"), "-D", "-e", "-f", path.join(this.folder, "sshd_config")];
        if (isRoot) {
            const hash = (await run("openssl", ["passwd", "-6", "-stdin"], { input: PASSWORD })).trim();
            const accounts = Object.entries({ operator: 0, visitor: 4242, sshd: 4243 });
            write("passwd", ...accounts.map(([name, id]) => `${name}:x:${id}:${id}::${this.folder}:/bin/sh`));
            write("shadow", ...accounts.map(([name]) => `${name}:${hash}:19000::::::`));
            mkdirSync(path.join(this.folder, "pam.d"));
            write(
                "pam.d/sshd",
                "auth required pam_unix.so nodelay",
                "account required pam_permit.so",
                "session required pam_permit.so",
            );
            const namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
            command = [...namespaces, "sh", "-c", IN_NAMESPACES, "sh", this.folder, this.daemon.folder, which("sshd")];
        }
        if (amongGuests) command = [...this.amongGuests, ...command];
        this.server = start("setpriv", ["--pdeathsig", "KILL", ...command]);
        await until("sshd to listen", () => this.count(/Server listening/), 30_000).catch((error) => {
            throw new Error(`sshd did not start:\n${this.server.output()}`, { cause: error });
        });
    }
}
