import * as pulumi from "@pulumi/pulumi";
import type { Definition } from "../../providers/core/definition";
import { secretFields, type SecretField } from "../../providers/core/fields";
import { declaresName, isExclusive, namePath } from "../../providers/core/naming";
import type { Occasion } from "../../providers/core/placement";
import { forwarder, OWN_KEY, pulumiType } from "../../providers/core/state";
import { shapeOf } from "../../providers/util/schema";
import { shortenStackTraces } from "../../providers/util/stack-traces";
import { mapValues, valuesAt, type Bag } from "../../providers/util/values";
import { censusWith, declare, type Declared } from "./declared";
import { dependantsOf, needsOf } from "./graph";
import { mapAt, whenAt, whenResolved } from "./inputs";
import { markedIn } from "./marks";
import { fillOutputs, isUnderOthersMocks } from "./mocked";
import { addressOf, looksAhead, refuseUnworkable, timeoutsOf } from "./options";
import { connectionOf, withNameDependencies, withReferences } from "./references";

/** The base of every resource in this package. */
export abstract class ConfirmedResource<Args extends object> extends pulumi.CustomResource {
    /** @internal */
    static readonly definition: Definition;

    /**
     * What plain names find a resource by, where its name is not enough. Parts of `args` may be outputs.
     *
     * @internal
     */
    static readonly knownAs?: (args: Bag) => string | undefined;

    /**
     * Reads an object that exists, without managing it.
     *
     * @param name The logical name.
     * @param id The object's id, as the `id` output of this kind of resource gives it.
     * @param args What it takes to reach the object, such as `connection`.
     */
    static get<Given extends object, Resource>(
        this: new (name: string, args: Given, opts?: pulumi.CustomResourceOptions) => Resource,
        name: string,
        id: pulumi.Input<pulumi.ID>,
        args?: Partial<Given>,
        opts?: pulumi.CustomResourceOptions,
    ): Resource {
        return new this(name, (args ?? {}) as Given, { ...opts, id });
    }

    /** Whether the value is a resource of this class, even one made by another copy of the package. */
    static override get isInstance(): <Resource = pulumi.CustomResource>(
        this: { prototype: Resource } | void,
        value: unknown,
    ) => value is Resource & pulumi.CustomResource {
        const type = pulumiType(this.definition.token);
        return (value): value is never => (value as { __pulumiType?: string } | undefined)?.__pulumiType === type;
    }

    /**
     * @param name The logical name, unique among resources of this kind in the stack.
     * @param args The declared object.
     * @param opts Pulumi's resource options. `customTimeouts` bounds each wait.
     */
    constructor(name: string, args: Args, opts: pulumi.CustomResourceOptions = {}) {
        const { definition, knownAs } = new.target;
        const given = { ...args } as Bag;
        const connection =
            "connection" in (shapeOf(definition.inputs) ?? {})
                ? connectionOf(definition.system, definition.sdk.references, given)
                : given.connection;
        refuseUnworkable(definition, name, opts, connection);

        const inputs = withNameDependencies(definition, given, () => declared);
        const properties = {
            ...mapValues(definition.sdk.outputs as Bag, () => undefined),
            ...withSecrets(
                definition,
                withReferences(connection === undefined ? inputs : { ...inputs, connection }) as Bag,
            ),
            __provider: forwarder(definition.token),
            [OWN_KEY]: {
                address: addressOf(definition, name, opts),
                logicalName: name,
                timeouts: timeoutsOf(definition, name, opts),
                ignoreChanges: opts.ignoreChanges,
                dependants: definition.sdk.isStoodOn ? dependantsOf(() => declared) : undefined,
                // `get` has no check to take it out again.
                occasion: opts.id === undefined ? occasionOf(definition, { ...given, connection }, opts) : undefined,
            },
        };
        const secretOutputs = Object.entries(definition.sdk.outputs).flatMap(([key, kind]) =>
            kind === "secret" ? [key] : [],
        );
        // Pulumi formats a stack trace for each input and output, to report leaks. Source positions are not affected.
        const restore = shortenStackTraces(1);
        try {
            super(pulumiType(definition.token), name, properties, {
                ...opts,
                // The engine cannot import a dynamic resource. The provider adopts the object instead.
                import: undefined,
                additionalSecretOutputs: [...secretOutputs, ...(opts.additionalSecretOutputs ?? [])],
                // It is often first-boot data, and Pulumi would keep it in the clear. It compares the value alone.
                replacementTrigger:
                    opts.replacementTrigger == null ? undefined : pulumi.secret(opts.replacementTrigger),
                // `pulumi up --replace` never asks the provider.
                deleteBeforeReplace: opts.deleteBeforeReplace ?? (isExclusive(definition, given) || undefined),
            });
        } finally {
            restore();
        }

        const mockedId = isUnderOthersMocks() ? fillOutputs(this, definition, properties, opts.id) : undefined;
        if (!mockedId) keepKnownInPreview(this, definition, opts.id === undefined ? given : {});
        // A class that reads its reference out of the id cannot do so with whatever id the mocks gave.
        const readsId = mockedId && this.reference !== ConfirmedResource.prototype.reference;
        const source = readsId ? (Object.create(this, { id: { value: mockedId } }) as this) : this;
        const physicalName = knownAs ? knownAs(given) : plainName(definition, name, given);
        const reference = () => source.reference();
        const declared: Declared = {
            resource: this,
            definition,
            args: given,
            name: physicalName,
            logicalName: name,
            needs: needsOf(given, opts),
            dependants: [],
            connection,
            reference,
        };
        declare(declared);
    }

    /**
     * What a provider gets when this resource is passed as an input. Build it from the id and from inputs: all
     * else goes unknown when an update is previewed, and would show as a replacement of the dependant.
     *
     * @internal
     */
    protected reference(): unknown {
        return this.id;
    }
}

function occasionOf(
    { token }: Definition,
    args: Bag,
    opts: pulumi.CustomResourceOptions,
): Record<keyof Occasion, unknown> {
    return { isPreview: looksAhead(), marked: markedIn(args), imports: opts.import, census: censusWith(token) };
}

function withSecrets(definition: Definition, inputs: Bag): Bag {
    const hide =
        ({ secret, where }: SecretField) =>
        (given: unknown) => {
            if (where)
                return whenAt(inputs, where.path, (value) => (value === where.is ? pulumi.secret(given) : given));
            return secret === true
                ? pulumi.secret(given)
                : whenResolved(given, (value) => (secret(value) ? pulumi.secret(value) : value));
        };
    const wrap = (current: unknown, field: SecretField) => mapAt(current, field.path, hide(field));
    return secretFields(definition.inputs).reduce(wrap, inputs) as Bag;
}

/** Takes each output that the id holds from the id, the only computed value that stays known in a preview. */
function keepKnownInPreview(resource: pulumi.CustomResource, definition: Definition, args: Bag): void {
    for (const [key, kind] of Object.entries(definition.sdk.outputs)) {
        if (kind !== "in id" || args[key] !== undefined) continue;
        const fromId = resource.id.apply((id) => (definition.identity.locate(id) as Bag)[key]);
        Object.assign(resource, { [key]: fromId });
    }
}

function plainName({ identity: { naming } }: Definition, logicalName: string, args: Bag): string | undefined {
    if (naming && !declaresName(naming, args)) return naming.random ? undefined : naming.from(logicalName);
    const [name] = valuesAt(args, naming ? namePath(naming) : "name");
    return typeof name === "string" ? name : undefined;
}
