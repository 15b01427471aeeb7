import { ConfirmedError } from "../../core/errors";
import type { Transport } from "../rpc/connection";
import type { Settings } from "../settings";
import { parseUri } from "../uri";
import { openUnix, socketPaths } from "./unix";

export async function openTransport(settings: Settings): Promise<Transport> {
    const uri = parseUri(settings.uri);
    if (uri.transport === "unix") return openUnix(socketPaths(uri));
    throw new ConfirmedError(`the ${uri.transport} transport is not supported`);
}
