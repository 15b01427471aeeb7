/** Changing the disc in a running guest's drive. */
import { ConfirmedError } from "../../util/errors";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { Code, hasCode } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import type { Xml } from "../xml";
import { serialize, without } from "../xml/tree";
import { isCdrom, isHotPluggable } from "./reading";

/**
 * libvirt can lose track of a tray, and then fails every change: if a booting guest resets the drive just as it is
 * opened, and in libvirt 9 if the drive was hot-plugged. Such a drive is unplugged, for the caller to plug in anew.
 */
export async function changeMedium(
    libvirt: Libvirt,
    domain: DomainHandle,
    drive: Xml,
): Promise<"changed" | "unplugged"> {
    const xml = serialize(without(drive, "address", "alias"));
    try {
        // Forced, since a guest that has mounted a disc locks the tray.
        await libvirt.call(domains.updateDevice, { domain, xml, flags: domains.Affect.live | domains.Affect.force });
        return "changed";
    } catch (error) {
        if (!isCdrom(drive) || !hasCode(error, Code.internal)) throw error;
        if (!isHotPluggable(drive))
            throw new ConfirmedError(
                `${error.message}. If the tray is stuck, shut "${domain.name}" down and start it again`,
            );
        await libvirt.call(domains.detach, { domain, xml, flags: domains.Affect.live });
        return "unplugged";
    }
}
