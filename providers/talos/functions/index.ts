import type { Query } from "../../core/catalog";
import { ConfirmedError } from "../../util/errors";
import { GiB } from "../../util/size";
import { stableHex } from "../../util/stable";
import * as z from "../../util/zod";
import type { RawDisk } from "../client/messages";
import type { NodeApi } from "../client/node-api";
import { compareVersions, isVersion, talosVersion } from "../config/versions";
import { targetFields } from "../connection";
import { factory, type Factory } from "../image/factory";
import { factoryUrl } from "../image/schematic";
import { talos, type TalosClient } from "../system";

export { health, healthInputs } from "./health";

/** Ties a query's types to its schema. */
const query = <Args, Result extends object, Client>(given: Query<Args, Result, Client>) => given;

const DISK_TYPES = ["unknown", "ssd", "hdd", "nvme", "sd", "cd"] as const;

function describeDisk({ deviceName, size, type, systemDisk, ...rest }: RawDisk) {
    const path = deviceName.startsWith("/") ? deviceName : `/dev/${deviceName}`;
    return { ...rest, path, size: Number(size), type: DISK_TYPES[type] ?? "unknown", isSystemDisk: systemDisk };
}

export const disksInputs = z.strictObject({ ...targetFields, secrets: targetFields.secrets.optional() });

export const disks = query({
    token: "talos:getDisks",
    system: talos,
    inputs: disksInputs,
    async read(client: TalosClient, { node, endpoint, secrets }) {
        const list = async (api: NodeApi) => ({ disks: (await api.disks()).map(describeDisk) });
        const found = secrets && (await client.probe({ node, endpoint, secrets }, list));
        return found && "disks" in found ? found : client.visitInMaintenance(node, { secrets }, list);
    },
    sample({ node }) {
        const names = {
            model: "QEMU HARDDISK",
            serial: stableHex(node, 12),
            modalias: "scsi:t-0x00",
            uuid: "",
            wwid: "",
        };
        const disk = { deviceName: "sda", size: String(20 * GiB), type: 1, busPath: "/pci0000:00/0000:00:05.0" };
        return { disks: [describeDisk({ ...names, ...disk, systemDisk: false, readonly: false })] };
    },
});

function describeVersions(all: string[]) {
    const versions = all.filter(isVersion).sort(compareVersions);
    const latest = versions.findLast((version) => !version.includes("-"));
    if (!latest) throw new ConfirmedError("the factory offers no released version");
    return { versions, latest };
}

export const versionsInputs = z.strictObject({ factoryUrl: factoryUrl.optional() });

export const versions = query({
    token: "talos:getVersions",
    system: factory,
    inputs: versionsInputs,
    read: async (client: Factory) => describeVersions(await client.versions()),
    sample: () => describeVersions(["v1.11.6", "v1.12.6", "v1.13.9"]),
});

export const extensionsInputs = z.strictObject({ talosVersion, factoryUrl: factoryUrl.optional() });

export const extensions = query({
    token: "talos:getExtensions",
    system: factory,
    inputs: extensionsInputs,
    read: async (client: Factory, args) => ({ extensions: await client.extensions(args.talosVersion) }),
    sample: ({ talosVersion }) => ({
        extensions: ["siderolabs/iscsi-tools", "siderolabs/qemu-guest-agent"].map((name) => ({
            name,
            ref: `ghcr.io/${name}:${talosVersion}`,
            digest: `sha256:${stableHex(name, 64)}`,
            author: "Sidero Labs",
            description: `The ${name} system extension`,
        })),
    }),
});
