import { sharedRead } from "../../util/shared-read";
import type { Libvirt } from "../client/client";
import * as domains from "../client/rpc/domains";
import { Code, unless } from "../client/rpc/errors";
import type { DomainHandle } from "../client/rpc/handles";
import { EVERYTHING } from "../client/rpc/host";
import { Xml } from "../xml";

export interface RunningGuest {
    handle: DomainHandle;
    live: Xml;
    /** For the next boot. */
    defined: Xml;
}

const reader = (libvirt: Libvirt) =>
    sharedRead(async () => {
        const read = async (handle: DomainHandle) => {
            const xml = async (flags: number) => Xml.parse(await libvirt.call(domains.xml, { domain: handle, flags }));
            return { handle, live: await xml(0), defined: await xml(domains.NEXT_BOOT_XML) };
        };
        const handles = await libvirt.call(domains.listAll, { ...EVERYTHING, flags: domains.ONLY_RUNNING });
        const guests = await Promise.all(handles.map((handle) => unless(Code.noDomain, read(handle))));
        return guests.filter((guest) => guest !== undefined);
    });

export const runningGuests = (libvirt: Libvirt): Promise<RunningGuest[]> => libvirt.shared(reader)();

/** The names of the running guests that are attached to a network. */
export async function guestsOn(libvirt: Libvirt, network: string): Promise<string[]> {
    return (await runningGuests(libvirt))
        .filter(({ live }) => live.all("devices/interface").some((one) => one.text("source/@network") === network))
        .map(({ handle }) => handle.name);
}
