import type { Query } from "../../core/catalog";
import * as z from "../../util/zod";
import type { Libvirt } from "../client/client";
import * as devices from "../client/rpc/devices";
import { Code, unless } from "../client/rpc/errors";
import { EVERYTHING } from "../client/rpc/host";
import { connection } from "../connection";
import { system } from "../system";
import { Xml } from "../xml";

/** libvirt's flags for listing each kind. */
const KINDS = { pci: 2, usb: 4, net: 16, storage: 256 };

export const getHostDevicesInputs = z.strictObject({
    type: z.enum(["pci", "usb", "net", "storage"]).optional(),
    connection,
});

export function describeDevice(device: Xml) {
    const of = (path: string) => device.text(`capability/${path}`) || undefined;
    const type = of("@type")?.replace("usb_device", "usb") ?? "";
    const hex = (path: string, digits: number) => Number(of(path)).toString(16).padStart(digits, "0");
    const id = of("vendor/@id") && `${hex("vendor/@id", 4)}:${hex("product/@id", 4)}`;
    return {
        name: device.text("name") ?? "",
        type,
        pci:
            type === "pci" ? `${hex("domain", 4)}:${hex("bus", 2)}:${hex("slot", 2)}.${hex("function", 1)}` : undefined,
        id,
        vendor: of("vendor"),
        product: of("product") ?? of("model"),
        driver: device.text("driver/name"),
        iommuGroup: device.number("capability/iommuGroup/@number"),
        device: of("interface") ?? of("block"),
    };
}

const SAMPLES = [
    `<device><name>pci_0000_01_00_0</name><driver><name>igb</name></driver><capability type="pci"><domain>0</domain>
    <bus>1</bus><slot>0</slot><function>0</function><product id="0x1533">I210 Gigabit Network Connection</product>
    <vendor id="0x8086">Intel Corporation</vendor><iommuGroup number="12"/></capability></device>`,
    `<device><name>usb_1_2</name><capability type="usb_device"><product id="0x6001">FT232 Serial (UART) IC</product>
    <vendor id="0x0403">Future Technology Devices International, Ltd</vendor></capability></device>`,
    `<device><name>net_eth0</name><capability type="net"><interface>eth0</interface></capability></device>`,
    `<device><name>block_sda</name><capability type="storage"><block>/dev/sda</block></capability></device>`,
];

type Result = { devices: ReturnType<typeof describeDevice>[] };

export const getHostDevices: Query<z.output<typeof getHostDevicesInputs>, Result, Libvirt> = {
    token: "libvirt:getHostDevices",
    system,
    inputs: getHostDevicesInputs,
    async read(libvirt, { type }) {
        const flags = type ? KINDS[type] : Object.values(KINDS).reduce((all, flag) => all | flag);
        const names = await libvirt.call(devices.listAll, { ...EVERYTHING, flags });
        const read = (name: string) => unless(Code.noDevice, libvirt.call(devices.xml, { name, flags: 0 }));
        const documents = await Promise.all(names.sort().map(read));
        return { devices: documents.flatMap((xml) => (xml ? describeDevice(Xml.parse(xml)) : [])) };
    },
    sample: ({ type }) => ({
        devices: SAMPLES.map((xml) => describeDevice(Xml.parse(xml))).filter((one) => (type ?? one.type) === one.type),
    }),
};
