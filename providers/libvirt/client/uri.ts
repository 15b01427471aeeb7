import { ConfirmedError } from "../../util/errors";

/** A libvirt URI: `driver[+transport]://[user@][host][:port]/path[?parameters]`. */
export interface LibvirtUri {
    driver: string;
    transport: string;
    user: string | undefined;
    host: string | undefined;
    port: number | undefined;
    /** `/system` or `/session`. */
    path: string;
    parameters: URLSearchParams;
    /** What the daemon is asked to open. */
    name: string;
}

export function parseUri(text: string): LibvirtUri {
    const url = URL.canParse(text.trim()) && text.includes("://") ? new URL(text.trim()) : undefined;
    if (!url?.pathname.slice(1)) {
        throw new ConfirmedError(
            'is not a libvirt URI. Write it like "qemu:///system" or "qemu+ssh://user@host/system"',
        );
    }
    const [driver = "", transport] = url.protocol.slice(0, -1).split("+");
    const host = url.hostname.replace(/^\[(.*)\]$/, "$1") || undefined;
    return {
        driver,
        transport: transport ?? (host ? "tls" : "unix"),
        user: decodeURIComponent(url.username) || undefined,
        host,
        port: url.port ? Number(url.port) : undefined,
        path: url.pathname,
        parameters: url.searchParams,
        name: url.searchParams.get("name") ?? `${driver}://${url.pathname}`,
    };
}
