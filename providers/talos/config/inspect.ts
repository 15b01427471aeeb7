/** What a machine config says. */
import { isDeepStrictEqual } from "node:util";
import { ConfirmedError } from "../../util/errors";
import { isBag, stringsIn, valuesAt, type Bag } from "../../util/values";
import { controlPlaneImagesOf, imageOf, versionOf } from "./components";
import { identityOf, kindOf, readConfigOrNothing, sharedConfig, writeDocuments } from "./documents";
import { kernelArgsOf, schematicArgsOf, usesImageCommandLine, withKernelArgs } from "./kernel-args";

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

export const kubernetesVersionOf = (config: Bag[]) => versionOf(config, "KubeletConfig");

export interface ConfigFacts {
    isControlPlane: boolean;
    /** The certificate of the authority that the node will trust, in base64. */
    authority: string | undefined;
    installer: string | undefined;
    /** The kubelet's. */
    kubernetesVersion: string | undefined;
    apiServerVersion: string | undefined;
    kubeletImage: string | undefined;
    controlPlaneImages: string[];
    /** Where it is given by its path alone. */
    installDisk: string | undefined;
    /** `machine.install.extraKernelArgs`, and those of them that are known to be the schematic's too. */
    kernelArgs: string[];
    schematicArgs: string[];
    usesImageCommandLine: boolean;
    /** Keys, tokens and passwords, to be kept out of messages. */
    secrets: string[];
}

export function inspectConfig(text: string): ConfigFacts {
    const config = sharedConfig(text);
    const [type] = textsAt(config, "", "machine.type");
    if (!type) throw new ConfirmedError("this is not a whole machine config: it has no machine.type");
    return {
        isControlPlane: type === "controlplane" || type === "init",
        authority: textsAt(config, "", "machine.ca.crt")[0],
        installer: installersOf(config)[0],
        kubernetesVersion: kubernetesVersionOf(config),
        apiServerVersion: versionOf(config, "KubeAPIServerConfig"),
        kubeletImage: imageOf(config, "KubeletConfig"),
        controlPlaneImages: controlPlaneImagesOf(config),
        installDisk: installDiskOf(config),
        kernelArgs: kernelArgsOf(config),
        schematicArgs: schematicArgsOf(text, config),
        usesImageCommandLine: usesImageCommandLine(config),
        secrets: secretsOf(config),
    };
}

function installDiskOf(config: Bag[]): string | undefined {
    const [expression] = textsAt(config, "UnattendedInstallConfig", "provisioning.diskSelector.match");
    if (expression) return /^disk\.dev_path == "([^"\\]+)"$/.exec(expression)?.[1];
    const hasSelector = config.some((document) => valuesAt(document, "machine.install.diskSelector").length > 0);
    return hasSelector ? undefined : textsAt(config, "", "machine.install.disk")[0];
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
    const parse = (text: string) => new Map(sharedConfig(text).map((one) => [identityOf(one), essence(one)]));
    try {
        return a === b || isDeepStrictEqual(parse(a), parse(b));
    } catch (error) {
        if (error instanceof ConfirmedError) return false;
        throw error;
    }
}

/** Whether `after` is `before` but for the schematic's kernel arguments, which earlier releases did not write. */
export function onlyAddsSchematicArgs(before: string, after: string): boolean {
    const [was, is] = [readConfigOrNothing(before), readConfigOrNothing(after)];
    const added = schematicArgsOf(after, is);
    if (added.length === 0 || schematicArgsOf(before, was).length > 0) return false;
    const without = (config: Bag[]) => {
        const others = kernelArgsOf(config).filter((arg) => !added.includes(arg));
        return writeDocuments(withKernelArgs(config, others));
    };
    return isSameConfig(without(was), without(is));
}
