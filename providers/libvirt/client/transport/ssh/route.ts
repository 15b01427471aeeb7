/** From a URI, the connection's settings and OpenSSH's configuration to the hosts to log in to, in order. */
import { existsSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { ConfirmedError } from "../../../../util/errors";
import { expandHome } from "../../../../util/text";
import { SECOND } from "../../../../util/time";
import type { SshSettings } from "../../../connection";
import { parseAuthority, type Address, type Authority } from "../address";
import { hostNameIn, localUser, optionsFor, type Options } from "./config";

const MOST_JUMPS = 8;
/** Nothing that a ProxyCommand's shell would interpret, or take for an option. */
const HOST = /^[\w:][\w.:%-]*$/;
const DEFAULT_KEYS = ["~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"];
const USER_KNOWN_HOSTS = ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"];
const GLOBAL_KNOWN_HOSTS = ["/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"];

export interface Hop {
    host: string;
    port: number;
    user: string;
    /** Milliseconds to connect and log in. */
    timeout: number;
    /** Milliseconds between checks that the other side is still there. Default: no checks. */
    keepalive?: number;
    proxyCommand?: string;
    agent?: string;
    identityFiles: string[];
    identitiesOnly: boolean;
    /** Only to tell the user that they are not used. */
    certificateFiles?: string[];
    /** The name to look for in known_hosts, if not the host's own. */
    hostKeyAlias?: string;
    /** New keys go into the first. */
    userKnownHosts: string[];
    globalKnownHosts: string[];
    acceptsNewKey: boolean;
    hashesKnownHosts: boolean;
}

/** The jump hosts, then the libvirt host. */
export type Route = [Hop, ...Hop[]];

export function routeTo(address: Address, settings: SshSettings): Route {
    const configFile = settings.configFile === undefined ? undefined : expandHome(settings.configFile);
    if (configFile !== undefined && !existsSync(configFile)) {
        throw new ConfirmedError(`ssh.configFile: ${configFile} does not exist`);
    }
    const knownHosts = settings.knownHostsFile ?? address.knownHostsFile;
    const overrides: Partial<Hop> = {
        ...(knownHosts && { userKnownHosts: [expandHome(knownHosts)] }),
        ...(settings.agent !== undefined && { agent: settings.agent ? expandHome(settings.agent) : undefined }),
    };

    /** Only the first of several jump hosts is reached the way its own configuration says. */
    function through(target: Authority, jumps: Authority[] | undefined, depth: number): Route {
        if (depth > MOST_JUMPS) {
            throw new ConfirmedError(`ProxyJump loops through ${target.host}. Give that host "ProxyJump none"`);
        }
        const options = optionsFor(target.host, target.user, configFile);
        const { hop, proxyJump } = describeHop(target, options);
        const before = jumps ?? parseJumps(proxyJump, options.get("proxyjump")?.origin);
        const last = before.at(-1);
        const own = { ...hop, ...overrides, ...(jumps && { proxyCommand: undefined }) };
        return last ? [...through(last, before.length > 1 ? before.slice(0, -1) : undefined, depth + 1), own] : [own];
    }

    const jumps = settings.proxyJump === undefined ? undefined : parseJumps(settings.proxyJump, "ssh.proxyJump");
    return through(address, jumps, 0);
}

/** A guest is in nobody's ssh config or known_hosts. The user's own keys serve only where nothing else is given. */
export function guestHop(login: Pick<Hop, "host" | "port" | "user">, hasCredentials: boolean): Hop {
    return {
        ...login,
        timeout: 20 * SECOND,
        // A guest that reboots may leave without a word.
        keepalive: 10 * SECOND,
        agent: hasCredentials ? undefined : process.env.SSH_AUTH_SOCK,
        identityFiles: hasCredentials ? [] : DEFAULT_KEYS.map(expandHome),
        identitiesOnly: false,
        userKnownHosts: [],
        globalKnownHosts: [],
        acceptsNewKey: false,
        hashesKnownHosts: false,
    };
}

function parseJumps(list: string | undefined, origin: string | undefined): Authority[] {
    if (list === undefined || list.toLowerCase() === "none") return [];
    return list.split(",").map((jump) => {
        const parsed = parseAuthority(jump.trim().replace(/^ssh:\/\//, ""));
        if (!parsed) throw new ConfirmedError(`${origin}: a jump host is written [user@]host[:port]`);
        return parsed;
    });
}

function describeHop(target: Authority, options: Options): { hop: Hop; proxyJump?: string } {
    const word = (keyword: string) => options.get(keyword)?.words[0];
    const isOn = (keyword: string) => /^(yes|true)$/i.test(word(keyword) ?? "");
    const refuse = (keyword: string, reason: string) =>
        new ConfirmedError(`${options.get(keyword)?.origin ?? "the URI"}: ${reason}`);
    for (const keyword of ["hostname", "port", "user", "proxyjump"]) {
        if (options.get(keyword)?.words[1] !== undefined) throw refuse(keyword, `${keyword} takes one value`);
    }

    const host = hostNameIn(options, target.host);
    if (!HOST.test(host) || !HOST.test(target.host)) {
        throw refuse("hostname", "the host must be a name or an address");
    }
    const port = target.port ?? Number(word("port") ?? 22);
    if (!Number.isInteger(port) || port < 1 || port > 65535) throw refuse("port", "Port must be from 1 to 65535");
    const user = target.user ?? word("user") ?? localUser();

    const tokens: Record<string, string> = {
        ...{ "%": "%", d: homedir(), h: host, n: target.host, p: String(port), r: user, u: localUser() },
        ...{ i: String(process.getuid?.()), k: word("hostkeyalias") ?? target.host },
        ...{ l: hostname(), L: hostname().replace(/\..*/, "") },
    };
    const expand = (text: string) => text.replace(/%(.)/g, (whole, token: string) => tokens[token] ?? whole);
    const withEnvironment = (text: string) =>
        text.replace(/\$\{(\w+)\}/g, (_, name: string) => process.env[name] ?? "");
    const files = (keyword: string, defaults: string[]) =>
        (options.get(keyword)?.words ?? defaults)
            .filter((file) => file !== "none")
            .map((file) => expandHome(withEnvironment(expand(file))));

    const command = word("proxycommand") === "none" ? undefined : word("proxycommand");
    if (command?.includes("%r") && !/^\w[\w.@-]*$/.test(user)) {
        throw refuse("proxycommand", "the user name has characters that ProxyCommand's shell would interpret");
    }
    const [agent] = files("identityagent", ["SSH_AUTH_SOCK"]);
    const agentVariable = /^(?:\$|(?=SSH_AUTH_SOCK$))(\w+)$/.exec(agent ?? "")?.[1];
    const proxyJump = word("proxyjump");
    const hop: Hop = {
        host,
        port,
        user,
        timeout: (Number(word("connecttimeout")) || 20) * SECOND,
        proxyCommand: command && expand(command),
        agent: agentVariable ? process.env[agentVariable] : agent,
        identityFiles: files("identityfile", DEFAULT_KEYS),
        certificateFiles: files("certificatefile", []),
        identitiesOnly: isOn("identitiesonly"),
        hostKeyAlias: word("hostkeyalias")?.toLowerCase(),
        userKnownHosts: files("userknownhostsfile", USER_KNOWN_HOSTS),
        globalKnownHosts: files("globalknownhostsfile", GLOBAL_KNOWN_HOSTS),
        acceptsNewKey: /^(accept-new|no|off|false)$/i.test(word("stricthostkeychecking") ?? ""),
        hashesKnownHosts: isOn("hashknownhosts"),
    };
    return { hop, proxyJump: proxyJump && expand(proxyJump) };
}
