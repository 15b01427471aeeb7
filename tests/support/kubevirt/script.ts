/** How a test tells the faked parts what is to happen. The stand-ins and the fake node both go by this. */
import { createHash } from "node:crypto";

/** An annotation on an instance, or on a VM's template, that lists the guest's traits. */
export const GUEST = "lab.test/guest";

/** One that `stalls` takes up no hot-plug, as when no node can receive its migration. */
export type Trait = "migratable" | "stalls" | "no-agent" | "paused" | "powered-off";

export const hasTrait = ({ metadata }, trait: Trait): boolean =>
    !!metadata.annotations?.[GUEST]?.split(",").includes(trait);

/** Container disks. Nothing is ever pulled. */
export const IMAGES = { missing: "registry.test/missing", crashing: "registry.test/crashing" };

/** Nothing is ever downloaded. */
export const URLS = { missing: "https://images.test/missing", tooLarge: "https://images.test/too-large" };

export const NOT_FOUND =
    "Unable to connect to http data source: expected status code 200, got 404. Status: 404 Not Found";

/** `late` binds for the first consumer, `fixed` cannot grow, and no node can reach `remote`. */
export const STORAGE_CLASSES = ["standard", "late", "fixed", "remote"];

/** An annotation on a claim, with the digest of what the upload proxy has received for it. */
export const UPLOADED = "lab.test/uploaded";

export const digestOf = (image: Buffer | string) => createHash("sha256").update(image).digest("hex");
