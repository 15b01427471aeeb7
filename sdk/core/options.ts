/** Pulumi's resource options, as far as a dynamic resource has to see to them itself. */
import * as pulumi from "@pulumi/pulumi";
import type { Definition } from "../../providers/core/definition";
import type { Timeouts } from "../../providers/core/placement";
import { pulumiType } from "../../providers/core/state";
import { messageOf } from "../../providers/util/errors";
import { shapeOf } from "../../providers/util/schema";
import { stableHex } from "../../providers/util/stable";
import { parseDuration } from "../../providers/util/time";
import { organization } from "./mocked";

type Options = pulumi.CustomResourceOptions & Pick<pulumi.ComponentResourceOptions, "providers">;

/** Throws for an option that would crash the engine or be silently ignored. */
export function refuseUnworkable(definition: Definition, name: string, opts: Options, connection: unknown): void {
    const { token, system, inputs } = definition;
    const has = (input: string) => input in (shapeOf(inputs) ?? {});
    const refuse = (reason: string) => new pulumi.RunError(`${token} "${name}": ${reason}`);
    if (opts.import !== undefined && opts.id !== undefined) throw refuse("get only reads, and takes no import option.");
    const instead = has("connection") ? "Use the connection input instead." : "Its inputs say where it connects.";
    if (opts.provider !== undefined || Object.keys(opts.providers ?? {}).length > 0) {
        throw refuse(`the provider and providers options cannot work for a dynamic resource. ${instead}`);
    }
    if (system.lookalike && connection === undefined && opts.parent?.getProvider(`${system.lookalike}:index:Any`)) {
        throw refuse(
            `it cannot use the ${system.lookalike} provider of its parent, and would reach another server. ${instead}`,
        );
    }
}

export function timeoutsOf(
    { token }: Definition,
    name: string,
    { customTimeouts }: Options,
): Partial<Timeouts> | undefined {
    const entries = (["create", "update", "delete"] as const).flatMap((kind) => {
        try {
            const milliseconds = customTimeouts?.[kind] ? parseDuration(customTimeouts[kind]) : 0;
            return milliseconds > 0 ? [[kind, milliseconds] as const] : [];
        } catch (error) {
            throw new pulumi.RunError(`${token} "${name}": customTimeouts.${kind}: ${messageOf(error)}`);
        }
    });
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A hash of the organization and the URN. Not an output, which would depend on the parent. */
export function addressOf({ token }: Definition, name: string, { parent }: Options): string | Promise<string> {
    const owner = organization();
    const hash = (urn: string) => stableHex(`${owner}\n${urn}`);
    const type = pulumiType(token);
    // `createUrn` takes as long as all the rest of a constructor.
    if (!parent) return hash(`urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::${type}::${name}`);
    const urn = pulumi.createUrn(name, type, parent);
    return new Promise((resolve) => urn.apply((known) => resolve(hash(known))));
}

/** Whether this run is a preview that is to read the servers. */
export function looksAhead(): boolean {
    return pulumi.runtime.isDryRun() && new pulumi.Config("pulumi-confirmed").getBoolean("preview") !== false;
}
