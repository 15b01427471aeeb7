import type { Definition, Named } from "../../core/definition";
import { secret } from "../../core/fields";
import { parsedWith } from "../../util/schema";
import { stableHex } from "../../util/stable";
import { LARGEST_TEXT } from "../../util/text";
import * as z from "../../util/zod";
import { generated, generatedInputs, type Generated } from "../first-boot/generated";
import {
    checkNotGzip,
    checkUserData,
    checkYaml,
    declaredInstanceId,
    seedImage,
    seedValues,
    userDataWarning,
} from "../first-boot/nocloud";

const data = (check: (text: string) => void) =>
    parsedWith(
        z.union([z.string().max(LARGEST_TEXT, "is over 16 MiB"), z.record(z.string(), z.unknown())], {
            error: "must be text or an object",
        }),
        (given) => (checkNotGzip(given), typeof given === "string" && check(given), given),
    );

export const cloudInitDiskInputs = z.strictObject({
    ...generatedInputs,
    userData: secret(data(checkUserData)).optional(),
    metaData: data(checkYaml).optional(),
    networkConfig: secret(data(checkYaml)).optional(),
    vendorData: secret(data(checkUserData)).optional(),
});

const IGNORED =
    "a guest that has booted ignores most new cloud-init data. To apply it, give metaData a new instance-id, " +
    "or rebuild the guest's disk with the replacementTrigger option";

const NEW_INSTANCE =
    "with the new instance-id, a guest runs its first boot again when it next starts, and makes new SSH host keys";

type CloudInitDisk = Generated<Named<typeof cloudInitDiskInputs>, { instanceId: string }>;

export const cloudInitDisk: Definition<CloudInitDisk> = {
    token: "libvirt:CloudInitDisk",
    noun: "cloud-init disk",
    inputs: cloudInitDiskInputs,
    ...generated<CloudInitDisk>({
        // A new id would make the guest run its first boot again, and replace its SSH host keys.
        bytes: (want, { memo, logicalName }) =>
            seedImage(want, (memo.instanceId ??= `iid-${stableHex(logicalName, 16)}`)),
        warning: userDataWarning,
        values: seedValues,
        changeWarning: (want, before) =>
            declaredInstanceId(want.metaData) === declaredInstanceId(before.metaData) ? IGNORED : NEW_INSTANCE,
    }),
};
