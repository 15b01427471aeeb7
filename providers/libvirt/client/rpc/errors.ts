import { BusyError, ConfirmedError, PassingError } from "../../../util/errors";
import { decode, int, optional, string, struct } from "./xdr";

/** From libvirt's `virterror.h`. */
export const Code = {
    internal: 1,
    unsupported: 3,
    failed: 9,
    system: 38,
    noDomain: 42,
    noNetwork: 43,
    authFailed: 45,
    noPool: 49,
    noVolume: 50,
    noDevice: 58,
    invalidOperation: 55,
    noSecret: 66,
    unsupportedConfig: 67,
    timeout: 68,
    unsupportedArgument: 74,
    unsupportedOperation: 84,
    agentUnresponsive: 86,
    busy: 87,
    volumeExists: 90,
    authUnavailable: 94,
} as const;

/** A refusal by the daemon, in its own words. */
export class LibvirtError extends ConfirmedError {
    constructor(
        readonly code: number,
        message: string,
    ) {
        super(message);
    }
}

const remoteError = struct({ code: int, domain: int, message: optional(string) });

export function decodeError(body: Buffer): Error {
    const { code, message = `libvirt error ${code}` } = decode(remoteError, body);
    const passes = code === Code.timeout || code === Code.busy;
    return passes ? new BusyError(message) : new LibvirtError(code, message);
}

export function hasCode(error: unknown, ...codes: number[]): error is LibvirtError {
    return error instanceof LibvirtError && codes.includes(error.code);
}

/** The result, or nothing if the daemon answers with one of these codes. */
export async function unless<T>(codes: number | number[], call: Promise<T>): Promise<T | undefined> {
    try {
        return await call;
    } catch (error) {
        if (hasCode(error, ...[codes].flat())) return undefined;
        throw error;
    }
}

export class ConnectionLostError extends PassingError {}
