/** The command that joins its standard input and output to the daemon, for servers that do not forward sockets. */
import { ConfirmedError, PassingError } from "../../../../util/errors";
import type { Address } from "../address";
import { socketPaths } from "../unix";

const NO_PERMISSION = 77;
const NO_PROGRAM = 127;

export const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Where a user's own daemon listens, only the host knows. */
export function knownSockets({ uri }: Address): string[] {
    return uri.path === "/session" && !uri.parameters.get("socket") ? [] : socketPaths(uri);
}

export function relayCommand(address: Address): string {
    const { uri, proxy, netcat } = address;
    const [mode, socket] = [uri.parameters.get("mode"), uri.parameters.get("socket")];
    const query = Object.entries({ mode, socket }).flatMap(([name, value]) =>
        value ? `${name}=${encodeURIComponent(value)}` : [],
    );
    const helper = `exec virt-ssh-helper ${quote([uri.name, query.join("&")].filter(Boolean).join("?"))}`;
    const sockets = knownSockets(address);
    if (sockets.length === 0 && proxy === "netcat") {
        throw new ConfirmedError("proxy=netcat needs the URI's socket parameter to reach a user's own daemon");
    }
    // An older helper ignores `socket`, and would reach another daemon.
    const triesHelper = proxy === "auto" && !socket && !netcat;
    const script =
        proxy === "native" || sockets.length === 0
            ? helper
            : `${triesHelper ? `command -v virt-ssh-helper >/dev/null && ${helper}; ` : ""}${netcatScript(netcat ?? "nc", sockets)}`;
    // The login shell may be fish or csh.
    return `sh -c ${quote(script)}`;
}

function netcatScript(netcat: string, sockets: string[]): string {
    return [
        `nc=${quote(netcat)}`,
        // Debian's stays connected after its input ends, unless told otherwise.
        `case $("$nc" -h 2>&1) in *"-q secs"*) quit=-q0;; *) quit=;; esac`,
        `for socket in ${sockets.map(quote).join(" ")}; do [ -S "$socket" ] || continue`,
        `[ -w "$socket" ] || { echo "$socket" >&2; exit ${NO_PERMISSION}; }`,
        `exec "$nc" $quit -U "$socket"; done`,
        `echo no socket at ${sockets.map(quote).join(" or ")} >&2; exit 1`,
    ].join("; ");
}

/** For a relay that ended before the daemon said anything. */
export function relayFailure(account: string, status: number | undefined, complaint: string): Error {
    const said = complaint.trim().replaceAll("\n", "; ") || `it ended with ${status}`;
    if (status === NO_PERMISSION || /permission denied/i.test(said)) {
        return new ConfirmedError(
            `${account} may not use libvirt's socket (${said}). Add that user to the libvirt group on the host`,
        );
    }
    if (status === NO_PROGRAM) {
        return new ConfirmedError(
            `${account} has no program to reach libvirt's socket with (${said}). ` +
                "Install virt-ssh-helper or OpenBSD's netcat on the host, or set AllowStreamLocalForwarding in its sshd_config",
        );
    }
    return new PassingError(
        `${account} cannot reach libvirt (${said}). Start libvirtd or virtqemud on the host, or correct the URI`,
    );
}
