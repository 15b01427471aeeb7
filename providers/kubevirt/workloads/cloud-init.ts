import type { SecretPart } from "../../core/fields";

const SOURCES = ["cloudInitNoCloud", "cloudInitConfigDrive"];
const FIELDS = ["userData", "userDataBase64", "networkData", "networkDataBase64"];

/** The first-boot data in the spec of an instance that is at this path. */
export function firstBootData(...instanceSpec: string[]): SecretPart[] {
    return SOURCES.flatMap((source) => FIELDS.map((key) => ({ path: [...instanceSpec, "volumes", "*", source, key] })));
}
