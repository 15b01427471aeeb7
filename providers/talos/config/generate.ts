import { ConfirmedError, messageOf } from "../../util/errors";
import { parseArguments } from "../../util/parse";
import type { Bag } from "../../util/values";
import * as z from "../../util/zod";
import { kernelArgsOfSchematic } from "../image/schematic";
import { imageFields, installerFor, schematicOfImage, versionOfImage } from "../image/urls";
import { bundle } from "../pki/bundle";
import type { Blueprint } from "./blueprint";
import { classicConfig } from "./classic";
import { installersOf, kubernetesVersionOf, textsAt } from "./inspect";
import { installDisk } from "./install-disk";
import { withKernelArgs, writeWithSchematicArgs } from "./kernel-args";
import { modularConfig } from "./modular";
import { applyPatches, patches } from "./patch";
import { contract, kubernetesConflict, kubernetesVersion, minorOf, resolveVersions } from "./versions";

export const clusterEndpoint = z.url({ protocol: /^https$/, error: "must be a URL like https://10.0.0.9:6443" });

export const configInputs = z.strictObject({
    ...imageFields,
    clusterName: z.string().min(1),
    clusterEndpoint,
    machineType: z.enum(["controlplane", "worker"]),
    secrets: bundle,
    kubernetesVersion: kubernetesVersion.optional(),
    contract: contract.optional(),
    installerImage: z.string().regex(/^\S+$/, "must be the name of a container image").optional(),
    installDisk: installDisk.default("/dev/sda"),
    hostname: z.hostname("must be a host name: letters, digits, dashes and dots").optional(),
    patches: patches.default([]),
});

type Args = z.output<typeof configInputs>;

const SUBJECT = "talos.generateConfig";

export function generateConfig(given: unknown): string {
    const args = parseArguments(SUBJECT, configInputs, given);
    try {
        const plan = blueprint(args);
        const kernelArgs = plan.contract < 12 && !args.secureBoot ? kernelArgsOfSchematic(args.schematic) : [];
        const base = plan.contract >= 14 ? modularConfig(plan) : classicConfig(plan);
        const config = applyPatches(kernelArgs.length > 0 ? withKernelArgs(base, kernelArgs) : base, args.patches);
        checkPatched(args, plan, config);
        return writeWithSchematicArgs(config, kernelArgs);
    } catch (error) {
        throw error instanceof ConfirmedError ? new ConfirmedError(`${SUBJECT}: ${messageOf(error)}`) : error;
    }
}

function blueprint(args: Args): Blueprint {
    if (args.installerImage && args.schematic)
        throw new ConfirmedError("installerImage and schematic both choose the installer. Give one of them");
    const versions = resolveVersions(args);
    return {
        contract: minorOf(versions.contract),
        isControlPlane: args.machineType === "controlplane",
        clusterName: args.clusterName,
        clusterEndpoint: args.clusterEndpoint,
        kubernetesVersion: versions.kubernetesVersion,
        installer: args.installerImage ?? installerFor(args),
        installDisk: args.installDisk,
        hostname: args.hostname,
        bundle: args.secrets,
    };
}

/** A patch must not quietly overrule what the arguments declare. */
function checkPatched({ talosVersion, schematic }: Args, plan: Blueprint, config: Bag[]): void {
    for (const image of installersOf(config)) {
        const source = image === plan.installer ? "installerImage is" : "a patch sets";
        const version = versionOfImage(image) ?? talosVersion;
        if (version !== talosVersion) {
            throw new ConfirmedError(
                `${source} the installer of ${version} (${image}), but talosVersion is ${talosVersion}. Make them agree`,
            );
        }
        const declared = schematic && schematicOfImage(plan.installer);
        if (declared && (schematicOfImage(image) ?? declared) !== declared)
            throw new ConfirmedError(`${source} the installer ${image}, but the schematic is ${declared}`);
    }
    const conflict = kubernetesConflict(talosVersion, kubernetesVersionOf(config) ?? plan.kubernetesVersion);
    if (conflict) throw new ConfirmedError(`a patch sets the kubelet's image, but ${conflict}`);
    const [hostname] = textsAt(config, "", "machine.network.hostname");
    if (hostname && config.some(({ kind }) => kind === "HostnameConfig")) {
        throw new ConfirmedError(
            "a patch sets machine.network.hostname, which Talos refuses beside a HostnameConfig. Use the hostname argument",
        );
    }
}
