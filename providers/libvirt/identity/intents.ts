/** Pools and volumes have no metadata, so an intent is a libvirt secret with no value. Its form is permanent. */
import type { Intents } from "../../core/definition";
import { Search } from "../../util/shared-read";
import { stableUuid } from "../../util/stable";
import type { Bag } from "../../util/values";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import { EVERYTHING } from "../client/rpc/host";
import * as secrets from "../client/rpc/secrets";
import { element, textElement, Xml } from "../xml";

const PREFIX = "pulumi-confirmed is creating ";

const secretAt = (address: string) => ({ uuid: stableUuid(address), usageType: 0, usageId: "" });

/** The key, and from state format 2 on a second line with what is known of the work, as JSON. */
export async function readIntent(
    libvirt: Libvirt,
    address: string,
): Promise<{ key: string; progress?: Bag } | undefined> {
    const xml = await unless(Code.noSecret, libvirt.call(secrets.xml, { secret: secretAt(address), flags: 0 }));
    const [key, progress] = (xml && Xml.parse(xml).text("description")?.slice(PREFIX.length).split("\n")) || [];
    return key === undefined ? undefined : { key, progress: progress ? (JSON.parse(progress) as Bag) : undefined };
}

export async function writeIntent(libvirt: Libvirt, address: string, key: string, progress: Bag = {}): Promise<void> {
    const description = `${PREFIX}${key}\n${JSON.stringify(progress)}`;
    const children = [textElement("uuid", secretAt(address).uuid), textElement("description", description)];
    await libvirt.call(secrets.define, {
        xml: element("secret", { ephemeral: "no", private: "yes" }, children).xml,
        flags: 0,
    });
}

const allSecrets = (libvirt: Libvirt) => new Search(() => libvirt.call(secrets.listAll, EVERYTHING));

export const intents: Intents<Libvirt, object> = {
    async find(libvirt, address) {
        const { uuid } = secretAt(address);
        const [secret] = await libvirt.shared(allSecrets).for((one) => one.uuid === uuid);
        return secret && (await readIntent(libvirt, address))?.key;
    },
    put: (libvirt, address, _want, key) => writeIntent(libvirt, address, key),
    async clear(libvirt, address) {
        await unless(Code.noSecret, libvirt.call(secrets.undefine, secretAt(address)));
    },
};
