import { PassingError } from "../../../util/errors";
import { SECOND } from "../../../util/time";
import type { Transport } from "../rpc/connection";
import type { Settings } from "../../connection";
import { parseAddress } from "./address";
import { openTcp } from "./tcp";
import { openUnix, socketPaths } from "./unix";

/** For this long a refusal stands for all resources. A failed login for each would get the user locked out. */
const REFUSAL_STANDS = 30 * SECOND;

const refusals = new WeakMap<Settings, { error: unknown; until: number }>();

export async function openTransport(settings: Settings): Promise<Transport> {
    const refusal = refusals.get(settings);
    if (refusal && performance.now() < refusal.until) throw refusal.error;
    try {
        return await open(settings);
    } catch (error) {
        if (!(error instanceof PassingError))
            refusals.set(settings, { error, until: performance.now() + REFUSAL_STANDS });
        throw error;
    }
}

function open({ uri, ssh = {}, tls = {} }: Settings): Promise<Transport> {
    const address = parseAddress(uri);
    switch (address.transport) {
        case "unix":
            return openUnix(socketPaths(address.uri));
        case "tcp":
            return openTcp(address);
        case "tls":
            return (require("./tls") as typeof import("./tls")).openTls(address, tls);
        case "ssh":
            return (require("./ssh") as typeof import("./ssh")).openSsh(address, ssh);
    }
}
