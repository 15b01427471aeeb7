/** New secrets, of the kinds that `talosctl gen secrets` makes. */
import { createHash, generateKeyPair, randomBytes, randomInt, type KeyObject } from "node:crypto";
import { promisify } from "node:util";
import { HOUR } from "../../util/time";
import { minorOf } from "../config/versions";
import { DAY } from "./admin";
import type { Bundle } from "./bundle";
import { ed25519Key, issue, writeKey } from "./certificates";

const TOKEN_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz";

/** Where the parts of a bundle come from. */
interface Source {
    now: number;
    bytes(): Buffer;
    /** From 0 to `limit`, without it. */
    below(limit: number): number;
    kubernetesKey(): KeyObject;
}

function assemble(source: Source, serviceAccountKey: KeyObject): Bundle {
    const secret = () => source.bytes().toString("base64");
    const word = (length: number) =>
        Array.from({ length }, () => TOKEN_ALPHABET[source.below(TOKEN_ALPHABET.length)]).join("");
    const token = () => `${word(6)}.${word(16)}`;
    const validity = { notBefore: source.now - HOUR, notAfter: source.now + 3650 * DAY };
    const authority = (key: KeyObject, organization?: string) =>
        issue({ key, organization, ...validity, purposes: ["server", "client"] });
    return {
        cluster: { id: secret().replaceAll("+", "-").replaceAll("/", "_"), secret: secret() },
        secrets: { bootstraptoken: token(), secretboxencryptionsecret: secret() },
        trustdinfo: { token: token() },
        certs: {
            etcd: authority(source.kubernetesKey(), "etcd"),
            k8s: authority(source.kubernetesKey(), "kubernetes"),
            k8saggregator: authority(source.kubernetesKey(), "front-proxy"),
            k8sserviceaccount: { key: writeKey(serviceAccountKey) },
            os: authority(ed25519Key(source.bytes()), "talos"),
        },
    };
}

export async function generateBundle(contract: string): Promise<Bundle> {
    const generate = promisify(generateKeyPair);
    const p256 = () => generate("ec", { namedCurve: "P-256" });
    const serviceAccount = await (minorOf(contract) >= 7 ? generate("rsa", { modulusLength: 4096 }) : p256());
    const keys = await Promise.all([p256(), p256(), p256()]);
    const source: Source = {
        now: Date.now(),
        bytes: () => randomBytes(32),
        below: (limit) => randomInt(limit),
        kubernetesKey: () => keys.pop()?.privateKey as KeyObject,
    };
    return assemble(source, serviceAccount.privateKey);
}

/** A valid bundle that is the same each time and protects nothing. Only Ed25519 signs the same way twice. */
export function sampleBundle(seed = "sample"): Bundle {
    let drawn = 0;
    const bytes = () => createHash("sha256").update(`${seed} ${drawn++}`).digest();
    const kubernetesKey = () => ed25519Key(bytes());
    const below = (limit: number) => bytes().readUInt32BE() % limit;
    return assemble({ now: Date.UTC(2025, 0), bytes, below, kubernetesKey }, kubernetesKey());
}
