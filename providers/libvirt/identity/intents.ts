/** Pools and volumes have no metadata, so an intent is a libvirt secret with no value. Its form is permanent. */
import type { Intents } from "../../core/definition";
import { stableUuid } from "../../util/stable";
import type { Libvirt } from "../client/client";
import { Code, unless } from "../client/rpc/errors";
import * as secrets from "../client/rpc/secrets";
import { element, textElement, Xml } from "../xml";

const PREFIX = "pulumi-confirmed is creating ";

const secretAt = (address: string) => ({ uuid: stableUuid(address), usageType: 0, usageId: "" });

export const intents: Intents<Libvirt, object> = {
    async find(libvirt, address) {
        const xml = await unless(Code.noSecret, libvirt.call(secrets.xml, { secret: secretAt(address), flags: 0 }));
        return xml && Xml.parse(xml).text("description")?.slice(PREFIX.length);
    },
    async put(libvirt, address, _want, key) {
        const children = [textElement("uuid", secretAt(address).uuid), textElement("description", PREFIX + key)];
        await libvirt.call(secrets.define, {
            xml: element("secret", { ephemeral: "no", private: "yes" }, children).xml,
            flags: 0,
        });
    },
    async clear(libvirt, address) {
        await unless(Code.noSecret, libvirt.call(secrets.undefine, secretAt(address)));
    },
};
