/**
 * The outputs of a resource that is yet to be made are not known in a preview, and neither is a config made from them.
 * Those that follow from the resource's inputs are worked out here, so that the nodes can be asked about that config.
 */
import * as pulumi from "@pulumi/pulumi";
import { resolveVersions } from "../../providers/talos/config/versions";
import { idOfSchematic } from "../../providers/talos/image/schematic";
import { schematicInputs } from "../../providers/talos/resources/schematic";
import { secretsInputs } from "../../providers/talos/resources/secrets";
import type { Bag } from "../../providers/util/values";
import { declarationOf } from "../core/declared";
import { call } from "../core/functions";
import { NOT_KNOWN, peek } from "../core/inputs";
import { withReferences } from "../core/references";
import { Schematic } from "./schematic";
import { Secrets } from "./secrets";

/** `actual`, unless this is the preview of the resource's creation and `predict` can tell from its arguments. */
function anticipated(resource: pulumi.CustomResource, actual: unknown, predict: (args: Bag) => Promise<unknown>) {
    const args = declarationOf(resource)?.args;
    if (!args || !pulumi.runtime.isDryRun()) return actual;
    // By way of the URN, which is always known and carries the dependency.
    return resource.urn.apply(
        async () => ((await peek(resource.id)) === NOT_KNOWN ? await predict(args) : undefined) ?? actual,
    );
}

/**
 * What a `Secrets` resource has recorded, or is about to. Nothing for a plain bundle.
 *
 * @internal
 */
export function recordedVersion(secrets: unknown, key: "contract" | "kubernetesVersion"): unknown {
    if (!Secrets.isInstance(secrets)) return undefined;
    return anticipated(secrets, secrets[key], async ({ talosVersion, contract, kubernetesVersion }) => {
        const { data } = secretsInputs.safeParse(await peek({ talosVersion, contract, kubernetesVersion }));
        return data && call(() => resolveVersions(data))[key];
    });
}

/** @internal */
export function anticipatedSchematic(schematic: unknown): unknown {
    if (!Schematic.isInstance(schematic)) return schematic;
    return anticipated(schematic, withReferences(schematic), async (args) => {
        const { data } = schematicInputs.safeParse(await peek(args));
        return data && { id: idOfSchematic(data), factoryUrl: data.factoryUrl, customization: data.customization };
    });
}
