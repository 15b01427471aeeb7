/** How calls name the daemon's objects. */
import { int, string, struct, uuid, type ValueOf } from "./xdr";

export const pool = struct({ name: string, uuid });
export type PoolHandle = ValueOf<typeof pool>;

export const volume = struct({ pool: string, name: string, key: string });
export type VolumeHandle = ValueOf<typeof volume>;

/** `id` is -1 unless the guest runs. */
export const domain = struct({ name: string, uuid, id: int });
export type DomainHandle = ValueOf<typeof domain>;

export const network = struct({ name: string, uuid });
export type NetworkHandle = ValueOf<typeof network>;
