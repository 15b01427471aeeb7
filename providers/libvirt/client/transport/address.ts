/** What a URI says about the way to the daemon. Loads no client, since inputs are checked with it. */
import { ConfirmedError } from "../../../util/errors";
import { parseUri, type LibvirtUri } from "../uri";

const TRANSPORTS = { unix: "unix", ssh: "ssh", libssh: "ssh", libssh2: "ssh", tls: "tls", tcp: "tcp" } as const;
const LOGIN_METHODS = ["agent", "privkey", "password", "keyboard-interactive"] as const;

export type LoginMethod = (typeof LOGIN_METHODS)[number];

export interface Authority {
    user?: string;
    host: string;
    port?: number;
}

export interface Address extends Authority {
    uri: LibvirtUri;
    transport: (typeof TRANSPORTS)[keyof typeof TRANSPORTS];
    noVerify: boolean;
    pkiPath?: string;
    keyFile?: string;
    knownHostsFile?: string;
    knownHostsVerify: "normal" | "auto" | "ignore";
    loginMethods?: LoginMethod[];
    proxy: "auto" | "native" | "netcat";
    netcat?: string;
}

const PARAMETERS =
    "name socket mode keyfile known_hosts known_hosts_verify sshauth no_verify proxy netcat pkipath".split(" ");
/** Other clients' spellings, and what has no meaning here, since nothing ever prompts. */
const TOLERATED = ["knownhosts", "no_tty", "no_sanity", "use_ssh_cmd", "authfile"];
const UNSUPPORTED = new Map([
    ["command", "SSH is built in. For a special way to the host, use ProxyCommand in ssh's config"],
    ["tls_priority", "TLS 1.2 or later is used, with Node's ciphers"],
]);

function checkParameter(name: string): void {
    if (PARAMETERS.includes(name) || TOLERATED.includes(name)) return;
    const remedy = UNSUPPORTED.get(name) ?? `The parameters are ${PARAMETERS.join(", ")}`;
    throw new ConfirmedError(`has the parameter ${name}, which is not supported. ${remedy}`);
}

/** Messages follow the name of the property, and never quote the URI. */
export function parseAddress(text: string): Address {
    const uri = parseUri(text);
    const { user, port, parameters } = uri;
    if (!Object.hasOwn(TRANSPORTS, uri.transport)) {
        throw new ConfirmedError(`has the transport "${uri.transport}". Use unix, ssh, tls or tcp`);
    }
    if (new URL(text.trim()).password) {
        throw new ConfirmedError("holds a password, which would be stored in the clear. Give it as ssh.password");
    }
    const transport = TRANSPORTS[uri.transport as keyof typeof TRANSPORTS];
    if (transport === "unix" && uri.host)
        throw new ConfirmedError("names a host, but a unix socket is local. Use qemu+ssh://");
    for (const name of parameters.keys()) checkParameter(name);

    const get = (name: string) => parameters.get(name) || undefined;
    const choice = <Choice extends string>(name: string, choices: readonly Choice[], value = get(name)): Choice => {
        const chosen = value === undefined ? choices[0] : choices.find((one) => one === value);
        if (chosen === undefined) throw new ConfirmedError(`has a wrong ${name}. Use one of ${choices.join(", ")}`);
        return chosen;
    };
    choice("mode", ["auto", "direct", "legacy"]);
    if (!/^\d*$/.test(get("no_verify") ?? "")) throw new ConfirmedError("has a wrong no_verify. Use 0 or 1");
    // `knownhosts` and `ssh-password` are terraform-provider-libvirt's spellings.
    const methods = get("sshauth")?.replace("ssh-password", "password,keyboard-interactive").split(",");
    return {
        uri,
        transport,
        user,
        host: uri.host ?? "localhost",
        port,
        noVerify: Number(get("no_verify")) > 0,
        pkiPath: get("pkipath"),
        keyFile: get("keyfile"),
        knownHostsFile: get("known_hosts") ?? get("knownhosts"),
        knownHostsVerify: choice("known_hosts_verify", ["normal", "auto", "ignore"]),
        loginMethods: methods?.map((method) => choice("sshauth", LOGIN_METHODS, method.trim())),
        proxy: choice("proxy", ["auto", "native", "netcat"]),
        netcat: get("netcat"),
    };
}

/** From `[user@]host[:port]`, where an IPv6 address is in brackets. */
export function parseAuthority(text: string): Authority | undefined {
    const [, user, bracketed, host = bracketed, port] =
        /^(?:(\S+)@)?(?:\[([\w:.%-]+)\]|([\w.-]+))(?::(\d+))?$/.exec(text) ?? [];
    return host === undefined ? undefined : { user, host, port: port === undefined ? undefined : Number(port) };
}
