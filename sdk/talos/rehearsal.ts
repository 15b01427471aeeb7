/**
 * In a first preview the secrets and addresses are not known, so no config is generated. A bad patch or version should
 * not have to wait for `up`, with machines half made: generate one from stand-ins, and throw it away.
 */
import type * as pulumi from "@pulumi/pulumi";
import { lazy, type Bag } from "../../providers/util/values";
import { generateConfig } from "../../providers/talos/config/generate";
import { readPatch } from "../../providers/talos/config/patch";
import { sampleBundle } from "../../providers/talos/pki/generate";
import { call } from "../core/functions";
import { NOT_KNOWN, peek } from "../core/inputs";
import { withReferences } from "../core/references";

const standIns = lazy<Bag>(() => ({
    secrets: sampleBundle(),
    clusterName: "preview",
    clusterEndpoint: "https://preview.invalid:6443",
    // These may simply be left out.
    ...Object.fromEntries(
        ["schematic", "factoryUrl", "platform", "secureBoot", "installerImage", "installDisk", "hostname"].map(
            (key) => [key, undefined],
        ),
    ),
}));

/**
 * Reads each patch that is known by itself, if the result is not known.
 *
 * @internal
 */
export async function checkKnownPatches(patches: unknown, result: pulumi.Output<string>): Promise<void> {
    if (!Array.isArray(patches) || (await peek(result)) !== NOT_KNOWN) return;
    for (const [at, patch] of (await Promise.all(patches.map(peek))).entries()) {
        if (patch !== NOT_KNOWN && patch) call(() => readPatch(patch, `patches[${at}]`));
    }
}

/** @internal */
export async function rehearse(args: Bag, config: pulumi.Output<string>): Promise<void> {
    if ((await peek(config)) !== NOT_KNOWN) return;
    await checkKnownPatches(args.patches, config);
    const substitutes: Bag = { ...standIns(), patches: [] };
    const known: Bag = {};
    for (const [key, input] of Object.entries(args)) {
        const value = await peek(withReferences(input));
        if (value === NOT_KNOWN && !(key in substitutes)) return;
        known[key] = value === NOT_KNOWN ? substitutes[key] : value;
    }
    call(() => generateConfig(known));
}
