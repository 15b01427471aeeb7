import * as pulumi from "@pulumi/pulumi";
import type { Earlier } from "../../providers/core/definition";
import { sampleOf } from "../../providers/core/sample";
import { decodeInputs, pulumiType } from "../../providers/core/state";
import { parseArguments } from "../../providers/util/parse";
import { UNKNOWN } from "../../providers/util/unknown";
import { asJson, isBag, mapValues, type Bag } from "../../providers/util/values";
import { catalogOf, definitionOf } from "../core/catalogs";
import { GIVES_OUTPUTS } from "../core/mocked";
import { rejectionsDuring, untilQuiet, type Activity } from "./settling";

/** A resource that the program under test has declared. */
export interface DeclaredResource {
    /** For this package's resources, such as `libvirt:Volume`; for others, Pulumi's type token. */
    type: string;
    /** The logical name. */
    name: string;
    /** Its id, if it has one. */
    id: string | undefined;
    /** Its inputs, with secrets in plain text. A resource passed as an input appears as its id. */
    inputs: Record<string, unknown>;
    /** What the mocks gave it, with secrets in plain text. */
    outputs: Record<string, unknown>;
}

/** What to change in the mocks. Keys of `outputs` and `failures` are a logical name, a type, or `type::name`. */
export interface MockOptions {
    /** Outputs to give in place of the made-up ones. The key may also be a function, such as `libvirt:getHost`. */
    outputs?: Record<string, Record<string, unknown>>;
    /** Resources or functions that are to fail, each with its message. */
    failures?: Record<string, string>;
    /** Mocks for other packages. Default: a resource's outputs are its inputs, and a function fails. */
    others?: Partial<pulumi.runtime.Mocks>;
    /** Stack config, by full key. A key without a namespace is the project's. */
    config?: Record<string, string>;
    /** Default `project`. */
    project?: string;
    /** Default `stack`. */
    stack?: string;
    /** Default `organization`. */
    organization?: string;
    /** Run the program as a preview would. Default `false`. */
    preview?: boolean;
}

/** The mocks of one program. */
export interface Mocked {
    /** Waits for all that the program has declared, and lists it, or those of one type. Rejects if any failed. */
    resources(type?: string): Promise<DeclaredResource[]>;
    /** The same for one resource, by its logical name or `type::name`. Rejects unless there is exactly one. */
    resource(name: string): Promise<DeclaredResource>;
    /**
     * Runs a program that is meant to fail, and gives its first error. Without this, a failure ends the test as an
     * unhandled rejection. Afterwards `resources` lists what was still declared.
     */
    failureOf(program: () => unknown): Promise<Error>;
}

/** Sets up Pulumi's mocks for this package's resources and functions. Await it, then import the program. */
export async function setMocks(options: MockOptions = {}): Promise<Mocked> {
    const { project = "project", stack = "stack", organization = "organization", preview = false, config } = options;
    const mocks = new Mocks(options);
    await pulumi.runtime.setMocks(mocks, project, stack, preview, organization);
    if (config) {
        const entries = Object.entries(config).map(([key, value]) => [
            key.includes(":") ? key : `${project}:${key}`,
            value,
        ]);
        pulumi.runtime.setAllConfig(Object.fromEntries(entries) as Record<string, string>);
    }
    return mocks;
}

class Mocks implements pulumi.runtime.Mocks, Mocked {
    readonly [GIVES_OUTPUTS] = true;
    private readonly declared: DeclaredResource[] = [];
    private readonly failures: Error[] = [];
    private readonly activity: Activity = { begun: 0, ended: 0, failed: false };

    constructor(private readonly options: MockOptions) {}

    async newResource(args: pulumi.runtime.MockResourceArgs): Promise<pulumi.runtime.MockResourceResult> {
        this.activity.begun++;
        try {
            return await this.answer(args);
        } catch (error) {
            this.activity.failed = true;
            this.failures.push(error as Error);
            throw error;
        } finally {
            this.activity.ended++;
        }
    }

    call(args: pulumi.runtime.MockCallArgs): ReturnType<pulumi.runtime.Mocks["call"]> {
        const token = args.token.replace(":index:", ":");
        const query = catalogOf(token)?.queries.find((one) => one.token === token);
        const keys = [query ? token : args.token];
        const overrides = this.overridesFor(keys);
        if (query)
            return asJson({ ...query.sample(parseArguments(token, query.inputs, plain(args.inputs))), ...overrides });
        if (this.options.others?.call) return this.options.others.call(args);
        if (Object.keys(overrides).length > 0) return overrides;
        throw new Error(`${args.token} has no mock. Give setMocks one, in outputs or others.call`);
    }

    async resources(type?: string): Promise<DeclaredResource[]> {
        await untilQuiet(this.activity);
        if (this.failures[0]) throw this.failures[0];
        return this.declared.filter((resource) => type === undefined || resource.type === type);
    }

    async resource(key: string): Promise<DeclaredResource> {
        const all = await this.resources();
        const [found, ...more] = all.filter(({ type, name }) => key === name || key === `${type}::${name}`);
        if (found && more.length === 0) return found;
        const listed = (found ? [found, ...more] : all).map(({ type, name }) => `${type}::${name}`);
        throw new Error(
            `${found ? "more than one" : "no"} resource is named "${key}". There are: ${listed.join(", ")}`,
        );
    }

    async failureOf(program: () => unknown): Promise<Error> {
        const rejections = await rejectionsDuring(program, this.activity);
        const [failure] = [...this.failures.splice(0), ...rejections];
        if (!failure) throw new Error("the program did not fail");
        return failure;
    }

    private async answer(args: pulumi.runtime.MockResourceArgs) {
        const definition = definitionOf(args.type.replace(pulumiType(""), ""));
        const ours = definition && args.type === pulumiType(definition.token) ? definition : undefined;
        const [type, name, given] = [ours?.token ?? args.type, args.name, args.inputs as Bag];
        const overrides = this.overridesFor([type, name, `${type}::${name}`]);
        const inputs = decodeInputs(plain(given) as Bag).declared;

        const made = ours ? await sampleOf(ours, plain(given) as Bag, args.id || undefined, this.earlier) : undefined;
        const other = ours ? undefined : await this.options.others?.newResource?.(args);
        const id = ours ? made?.id : (other?.id ?? (args.custom ? args.id || `${name}-id` : undefined));
        const outputs = { ...made?.outputs, ...((other?.state as Bag | undefined) ?? inputs), ...overrides };
        this.declared.push({ type, name, id, inputs, outputs: plain(outputs) as Bag });

        // The engine would do this; Pulumi's mock monitor does not.
        const secretOutputs: Bag = ours?.sdk.outputs ?? {};
        const isSecret = (key: string) => secretOutputs[key] === "secret" || pulumi.runtime.isRpcSecret(given[key]);
        return { id, state: mapValues(outputs, (value, key) => (isSecret(key) ? pulumi.secret(plain(value)) : value)) };
    }

    private readonly earlier: Earlier = (token, id) =>
        this.declared.find((resource) => resource.type === token && resource.id === id)?.outputs;

    /** The later key wins. Throws if a failure was asked for. */
    private overridesFor(keys: string[]): Bag {
        const { failures = {}, outputs = {} } = this.options;
        const failing = keys.findLast((key) => Object.hasOwn(failures, key));
        if (failing !== undefined) throw new Error(failures[failing]);
        return Object.assign({}, ...keys.map((key) => outputs[key])) as Bag;
    }
}

/** A value as a provider would get it. */
function plain(value: unknown): unknown {
    if (pulumi.isUnknown(value)) return UNKNOWN;
    if (pulumi.runtime.isRpcSecret(value)) return plain(pulumi.runtime.unwrapRpcSecret(value));
    if (Array.isArray(value)) return value.map(plain);
    return isBag(value) ? mapValues(value, plain) : value;
}
