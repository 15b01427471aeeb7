import type { Client } from "../client/client";
import { ignoring } from "../client/refusal";
import { DATA_VOLUME } from "../objects/object";

interface CdiSettings {
    uploadProxyURL?: string;
    uploadProxyCA?: string;
    filesystemOverhead?: { global?: string; storageClass?: Record<string, string> };
}

/** CDI's settings in force. None for a user who may not read them. */
export async function cdiSettings(client: Client): Promise<CdiSettings> {
    const config = await client
        .get<CdiSettings>({ ...DATA_VOLUME, kind: "CDIConfig", name: "config" })
        .catch(ignoring(403));
    return config?.status ?? {};
}
