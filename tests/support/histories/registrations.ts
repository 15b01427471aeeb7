/** Runs a program against the real SDK, and hands over each resource that it registers, one at a time. */
import * as pulumi from "@pulumi/pulumi";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { setImmediate } from "node:timers/promises";
import { shortenStackTraces } from "../../../providers/util/stack-traces";
import type { Bag } from "../../../providers/util/values";
import * as systems from "../../../sdk";
import { GIVES_OUTPUTS } from "../../../sdk/core/mocked";

export interface Goal {
    name: string;
    type: string;
    /** Secrets are wrapped, as on the wire. */
    inputs: Bag;
    aliases: string[];
    dependencies: string[];
    propertyDependencies: Record<string, string[]>;
    ignoreChanges: string[];
    secretOutputs: string[];
    deleteBeforeReplace: boolean | undefined;
    trigger: unknown;
}

/** Nothing for a resource that failed or was skipped. */
type Answer = { id: string; outputs: Bag } | undefined;

/** Gives each resource one name across runs: its logical name, with its class if another kind has that too. */
export function uniqueNames() {
    const firstTypes = new Map<string, string>();
    return (type: string, name: string) => {
        if (!firstTypes.has(name)) firstTypes.set(name, type);
        return firstTypes.get(name) === type ? name : `${name} (${type.split(":").at(-1)})`;
    };
}

export interface Setting {
    organization: string;
    nameOf: ReturnType<typeof uniqueNames>;
    isPreview: boolean;
}

/** The SDK waits for nothing but promises, and for a few turns of the event loop. */
const QUIET_TURNS = 6;

/** The engine gives a component's aliases to each child whose name starts with the component's. */
function inheritedAliases({ name, aliases }: Goal, parent: Goal | undefined): string[] {
    const under = (own: string) => parent.aliases.map((alias) => alias + own.slice(parent.name.length));
    return [name, ...aliases].filter((own) => parent && own.startsWith(parent.name)).flatMap(under);
}

function goalOf(request, { nameOf }: Setting): Goal {
    const nameIn = (urn: string) => nameOf(urn.split("::")[2].split("$").at(-1), urn.split("::").at(-1));
    const dependencies = request.getPropertydependenciesMap();
    return {
        name: nameOf(request.getType(), request.getName()),
        type: request.getType(),
        inputs: request.getObject().toJavaScript(),
        aliases: request.getAliasesList().map((alias) => alias.getSpec()?.getName() || nameIn(alias.getUrn())),
        dependencies: request.getDependenciesList().map(nameIn),
        propertyDependencies: Object.fromEntries(
            [...dependencies.keys()].map((key) => [key, dependencies.get(key).getUrnsList().map(nameIn)]),
        ),
        ignoreChanges: request.getIgnorechangesList(),
        secretOutputs: request.getAdditionalsecretoutputsList(),
        deleteBeforeReplace: request.getDeletebeforereplacedefined() ? request.getDeletebeforereplace() : undefined,
        trigger: request.getReplacementTrigger()?.toJavaScript(),
    };
}

// The promises of a program that was cut short stay pending, for which Pulumi would fail the process.
process.prependListener("exit", pulumi.runtime.terminateRpcs);

/** It ends early if `register` throws. */
export async function runProgram(
    source: string,
    setting: Setting,
    register: (goal: Goal) => Promise<Answer>,
): Promise<void> {
    const { organization, isPreview } = setting;
    const mocks = { newResource: () => ({ id: "", state: {} }), call: () => ({}), [GIVES_OUTPUTS]: true };
    await pulumi.runtime.setMocks(mocks, "test", "test", isPreview, organization);
    const monitor = pulumi.runtime.getMonitor();
    const mocked = monitor.registerResource.bind(monitor);
    const queue = [];
    const components = new Map<string, Goal>();
    monitor.registerResource = (request, respond) => {
        if (request.getCustom()) return void queue.push([request, respond]);
        return mocked(request, (error, response) => {
            components.set(response.getUrn(), goalOf(request, setting));
            respond(error, response);
        });
    };
    // Pulumi takes a stack trace for each of its promises, which is a third of a history's time.
    const restore = shortenStackTraces(0);
    try {
        new Function("pulumi", ...Object.keys(systems), source)(pulumi, ...Object.values(systems));
        for (let quiet = 0; quiet < QUIET_TURNS; quiet++) {
            await setImmediate();
            while (queue.length > 0) {
                const [request, respond] = queue.shift();
                const goal = goalOf(request, setting);
                goal.aliases.push(...inheritedAliases(goal, components.get(request.getParent())));
                const answer = await register(goal);
                await mocked(request, (_, response) => {
                    response.setId(answer?.id ?? "");
                    response.setObject(Struct.fromJavaScript(answer?.outputs ?? {}));
                    response.setResult(answer ? 0 : 1);
                    respond(null, response);
                });
                quiet = 0;
            }
        }
    } finally {
        restore();
    }
}
