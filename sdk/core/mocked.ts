/** Resources under Pulumi's own mocks, which know nothing of their ids and outputs. */
import * as pulumi from "@pulumi/pulumi";
import type { Definition } from "../../providers/core/definition";
import { uncheckedSampleOf } from "../../providers/core/sample";
import type { Bag } from "../../providers/util/values";

/** On mocks that give every output themselves, as those of `pulumi-confirmed/testing` do. */
export const GIVES_OUTPUTS = Symbol.for("pulumi-confirmed.givesOutputs");

/** Nothing under the engine. */
export function mocksInUse(): object | undefined {
    return (pulumi.runtime.getMonitor() as { mocks?: object } | undefined)?.mocks;
}

export function isUnderOthersMocks(): boolean {
    const mocks = mocksInUse();
    return !!mocks && !(GIVES_OUTPUTS in mocks);
}

/** `setMocks` with its usual four arguments leaves it unset, and Pulumi then throws. */
export function organization(): string {
    try {
        return pulumi.runtime.getOrganization();
    } catch (error) {
        if (!mocksInUse()) throw error;
        return "organization";
    }
}

/** Gives each output that the mocks leave out a believable value, and returns a believable id. */
export function fillOutputs(
    resource: pulumi.CustomResource,
    definition: Definition,
    inputs: Bag,
    id?: pulumi.Input<string>,
): pulumi.Output<string> {
    // The mocks' ids are among the inputs, and need not make sense. Then there is nothing to add.
    const sampled = pulumi
        .all([pulumi.output(inputs), id])
        .apply(([known, knownId]) => uncheckedSampleOf(definition, known, knownId).catch(() => undefined));
    const found = pulumi.all([pulumi.unsecret(sampled), resource.id]).apply(([made, given]) => {
        const located = partsOf(definition, given);
        return { id: located ? given : (made?.id ?? given), outputs: { ...made?.outputs, ...located } };
    });
    const outputs = resource as unknown as Record<string, pulumi.Output<unknown>>;
    for (const [key, kind] of Object.entries(definition.sdk.outputs)) {
        const sample = found.apply((one) => one.outputs[key]);
        const isUnknown = kind === "in id" && pulumi.runtime.isDryRun();
        const filled = isUnknown
            ? sample
            : pulumi.all([outputs[key], sample]).apply(([given, other]) => given ?? other);
        outputs[key] = kind === "secret" ? pulumi.secret(filled) : filled;
    }
    return found.id;
}

/** What an id holds, if the mocks gave one of the real form, such as `pool/name`. */
function partsOf({ identity }: Definition, id: string): Bag | undefined {
    try {
        return /[:/]/.test(id) ? (identity.locate(id) as Bag) : undefined;
    } catch {
        return undefined;
    }
}
