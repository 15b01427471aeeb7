import * as pulumi from "@pulumi/pulumi";
import type { Input, Output } from "@pulumi/pulumi";
import { readObjects } from "../../providers/kubevirt/objects/documents";
import { knowsReadinessOf } from "../../providers/kubevirt/resources/manifest/readiness";
import { ConfirmedError } from "../../providers/util/errors";
import { readTextFile } from "../../providers/util/text";
import { valuesAt, type Bag } from "../../providers/util/values";
import { call } from "../core/functions";
import { isPending } from "../core/inputs";
import type { ObjectArgs } from "./common";
import { filesAt } from "./files";
import { Manifest, type Expectations, type KubernetesObject } from "./manifest";

/** The arguments of {@link Manifests}. Those that {@link Manifest} also takes go to every object. */
export interface ManifestsArgs extends ObjectArgs {
    /** YAML with any number of documents. While it is unknown, a preview cannot show the objects. */
    yaml?: Input<string>;
    /**
     * YAML or JSON files to read as well: paths, globs such as `app/*.yaml`, or folders. A folder gives its `.yaml`,
     * `.yml` and `.json` files, but not its subfolders.
     */
    files?: Input<Input<string>[]>;
    /**
     * What to wait for, by `Kind` or by `Kind/name`, which wins. `"ready"` alone is for all objects whose kind
     * {@link Manifest} knows the readiness of. Default: as in {@link Manifest}.
     */
    waitFor?: Record<string, Input<Expectations | "ready">> | "ready";
    /** What to fail on, keyed as `waitFor` is. Default: nothing. */
    failOn?: Record<string, Input<Expectations>>;
}

const TYPE = "pulumi-confirmed:kubevirt:Manifests";

/** One {@link Manifest} for each object in some YAML. Namespaces and CRDs are made before what needs them. */
export class Manifests extends pulumi.ComponentResource {
    /** The objects, by `Kind/namespace/name`, or `Kind/name` for one that declares no namespace. */
    readonly resources: Output<Record<string, Manifest>>;

    /** Whether the value is a component of this class, even one made by another copy of the package. */
    static override isInstance(value: unknown): value is Manifests {
        return (value as { __pulumiType?: string } | undefined)?.__pulumiType === TYPE;
    }

    /**
     * @param name The logical name, with which those of the objects begin.
     * @param args The YAML, and what applies to all of it.
     * @param opts Pulumi's resource options. `customTimeouts` bounds the wait for each object.
     */
    constructor(name: string, args: ManifestsArgs, opts: pulumi.ComponentResourceOptions = {}) {
        super(TYPE, name, {}, opts);
        const { yaml, files = [], waitFor = {}, failOn = {}, ...shared } = args;

        const declareAll = (text: string | undefined, paths: string[], isSecret: boolean) => {
            const entries = call(() => {
                const found = collect(`kubevirt:Manifests "${name}"`, text, paths);
                refuseUnmatched(`kubevirt:Manifests "${name}"`, found, {
                    ...(waitFor !== "ready" && waitFor),
                    ...failOn,
                });
                return found;
            });
            const declared = entries.map((entry) => {
                const { key, selectors, object } = entry;
                const aliases = otherKeysOf(entry, entries, usualNamespace(args)).map((other) => ({
                    name: `${name}/${other}`,
                }));
                const pick = <Value>(all: Record<string, Value>) => selectors.map((one) => all[one]).find(Boolean);
                const manifest = (isSecret ? pulumi.secret(object) : object) as KubernetesObject;
                const childArgs = {
                    ...shared,
                    manifest,
                    waitFor: waitFor === "ready" ? readyIfKnown(object) : pick(waitFor),
                    failOn: pick(failOn),
                };
                return [
                    key,
                    new Manifest(`${name}/${key}`, childArgs, {
                        parent: this,
                        aliases,
                        customTimeouts: opts.customTimeouts,
                    }),
                ] as const;
            });
            return Object.fromEntries(declared);
        };

        if (isPending(yaml) || isPending(files) || (files as unknown[]).some(isPending)) {
            const sources = pulumi.output({ yaml, files });
            const isSecret = pulumi.isSecret(sources);
            this.resources = sources.apply(async (known) => declareAll(known.yaml, known.files, await isSecret));
        } else {
            this.resources = pulumi.output(declareAll(yaml as string | undefined, files as string[], false));
        }
        this.registerOutputs();
    }
}

interface Entry {
    /** Part of the child's logical name, and so permanent. */
    key: string;
    selectors: string[];
    object: Bag;
}

function collect(subject: string, text: string | undefined, patterns: string[]): Entry[] {
    if (text === undefined && patterns.length === 0) throw new ConfirmedError(`${subject}: give yaml or files`);
    const paths = filesAt(patterns, subject);
    const sources = [["yaml", text ?? ""], ...paths.map((path) => [path, readTextFile(path, "the manifest file")])];
    const origins = new Map<string, string>();
    return (sources as [string, string][]).flatMap(([origin, source], at) => {
        const objects = readObjects(source, `${subject}: ${origin}`);
        // A file that a failed command has emptied would delete all that it held.
        if (at > 0 && objects.length === 0)
            throw new ConfirmedError(`${subject}: ${origin} holds no object. Take it out of files`);
        return objects.map((object, index) => {
            const entry = entryOf(object, `${subject}: ${origin}: object ${index + 1}`);
            const first = origins.get(entry.key);
            const where = first === origin ? origin : `${first} and in ${origin}`;
            if (first !== undefined) throw new ConfirmedError(`${subject}: ${entry.key} comes twice, in ${where}`);
            origins.set(entry.key, origin);
            return entry;
        });
    });
}

function entryOf(object: Bag, subject: string): Entry {
    const [kind, name] = ["kind", "metadata.name"].map((path) => {
        const [value] = valuesAt(object, path);
        if (typeof value === "string" && value) return value;
        throw new ConfirmedError(`${subject} needs ${path}, as text`);
    }) as [string, string];
    const place = [...valuesAt(object, "metadata.namespace"), name].filter(Boolean).join("/");
    return { key: `${kind}/${place}`, selectors: [`${kind}/${name}`, kind], object };
}

function readyIfKnown({ apiVersion, kind }: Bag): "ready" | undefined {
    return knowsReadinessOf({ apiVersion: String(apiVersion), kind: String(kind) }) ? "ready" : undefined;
}

function usualNamespace({ connection }: ManifestsArgs): string {
    const [own] = valuesAt(connection, "namespace");
    return typeof own === "string" ? own : (new pulumi.Config("kubernetes").get("namespace") ?? "default");
}

/** Writing out the namespace that an object is in anyway, or ceasing to, must not make it another resource. */
function otherKeysOf({ key, selectors: [bare = ""] }: Entry, entries: Entry[], usual: string): string[] {
    const spelt = bare.replace("/", `/${usual}/`);
    const isAlone = entries.filter(({ selectors }) => selectors[0] === bare).length === 1;
    return isAlone && [bare, spelt].includes(key) ? [key === bare ? spelt : bare] : [];
}

function refuseUnmatched(subject: string, entries: Entry[], bySelector: object): void {
    const unmatched = Object.keys(bySelector).find((one) => !entries.some(({ selectors }) => selectors.includes(one)));
    if (unmatched)
        throw new ConfirmedError(`${subject}: "${unmatched}" in waitFor or failOn matches no Kind or Kind/name`);
}
