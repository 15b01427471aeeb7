import type { Catalog } from "../core/system";
import { getHost } from "./get-host";
import { getPool, getVolume } from "./get-storage";
import { pool } from "./pool";
import { system } from "./system";
import { volume } from "./volume";

export const catalog: Catalog = {
    system,
    definitions: [pool, volume],
    queries: [getHost, getPool, getVolume],
};
