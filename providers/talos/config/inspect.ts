/** What a machine config says. */
import { isDeepStrictEqual } from "node:util";
import { ConfirmedError } from "../../util/errors";
import { isBag, stringsIn, valuesAt, type Bag } from "../../util/values";
import { versionOfImage } from "../image/urls";
import { identityOf, kindOf, readConfig } from "./documents";

/** The values at a path in the documents of a kind. The main document's kind is "". */
export function textsAt(config: Bag[], kind: string, path: string): string[] {
    const found = config.filter((document) => kindOf(document) === kind).flatMap((one) => valuesAt(one, path));
    return found.filter((value): value is string => typeof value === "string" && value !== "");
}

export function installersOf(config: Bag[]): string[] {
    return [
        ...textsAt(config, "UnattendedInstallConfig", "installer.image"),
        ...textsAt(config, "", "machine.install.image"),
    ];
}

/** A component has a document of its own from contract 1.14, and before that a section of the main one. */
function componentVersion(config: Bag[], kind: string, section: string): string | undefined {
    const [image] = [...textsAt(config, kind, "image"), ...textsAt(config, "", `${section}.image`)];
    return image && versionOfImage(image);
}

export const kubernetesVersionOf = (config: Bag[]) => componentVersion(config, "KubeletConfig", "machine.kubelet");

export interface ConfigFacts {
    isControlPlane: boolean;
    /** The certificate of the authority that the node will trust, in base64. */
    authority: string | undefined;
    installer: string | undefined;
    /** The kubelet's. */
    kubernetesVersion: string | undefined;
    apiServerVersion: string | undefined;
    /** Keys, tokens and passwords, to be kept out of messages. */
    secrets: string[];
}

export function inspectConfig(text: string): ConfigFacts {
    const config = readConfig(text);
    const [type] = textsAt(config, "", "machine.type");
    if (!type) throw new ConfirmedError("this is not a whole machine config: it has no machine.type");
    return {
        isControlPlane: type === "controlplane" || type === "init",
        authority: textsAt(config, "", "machine.ca.crt")[0],
        installer: installersOf(config)[0],
        kubernetesVersion: kubernetesVersionOf(config),
        apiServerVersion: componentVersion(config, "KubeAPIServerConfig", "cluster.apiServer"),
        secrets: secretsOf(config),
    };
}

function secretsOf(value: unknown): string[] {
    if (!isBag(value) && !Array.isArray(value)) return [];
    return Object.entries(value).flatMap(([key, part]) =>
        /key$|token|secret$|passw|passphrase|^auth$|^contents?$/i.test(key) ? stringsIn(part) : secretsOf(part),
    );
}

/** Without what other tools add or drop when they write a config again. */
export function essence(value: unknown): unknown {
    if (!isBag(value)) return Array.isArray(value) ? value.map(essence) : value;
    const meant = Object.entries(value).filter(([, part]) => part !== null && !isDeepStrictEqual(part, []));
    return Object.fromEntries(meant.map(([key, part]) => [key, essence(part)]));
}

/** Whether two texts are the same config. One that cannot be read is like no other. */
export function isSameConfig(a: string, b: string): boolean {
    const parse = (text: string) => new Map(readConfig(text).map((one) => [identityOf(one), essence(one)]));
    try {
        return a === b || isDeepStrictEqual(parse(a), parse(b));
    } catch (error) {
        if (error instanceof ConfirmedError) return false;
        throw error;
    }
}
