/** Stacks under the real Pulumi engine, each with a backend and a Pulumi home of its own. */
import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "./cleanup";
import { ROOT } from "./paths";
import { descendants, run, start, until, type Result, type Running } from "./processes";
import { pulumiBinary } from "./tools/pulumi";

export type Command = "up" | "preview" | "refresh" | "destroy";

export interface Outcome extends Result {
    /** Counts by operation, without `same` and without the stack itself: `{ create: 2 }`. */
    changes: Record<string, number>;
    /** "create disk", in the order in which the steps began. */
    steps: string[];
    /** The objects that the provider was asked to delete. */
    deleted: { name: string; id: string }[];
}

export interface StackOptions {
    /** CommonJS. `pulumi` and each system's namespace are in scope. */
    program?: string;
    /** A folder in `examples/`, run from a copy. */
    example?: string;
    /** A project to run where it is. */
    folder?: string;
    /** Full keys: `{ "libvirt:uri": … }`. Objects go as JSON. */
    config?: Record<string, unknown>;
    env?: Record<string, string>;
}

/** What could lead a run to the user's own servers or Pulumi login. */
const AMBIENT = /^(PULUMI_|LIBVIRT_|JUJU_|KUBE|TALOS|SSH_AUTH_SOCK$|(https?|all)_proxy$)/i;

/** The environment of an engine that keeps all that it knows in `home`. */
export async function engineEnvironment(home: string): Promise<Record<string, string>> {
    mkdirSync(path.join(home, "state"), { recursive: true });
    return {
        ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !AMBIENT.test(name))),
        PATH: `${path.dirname(await pulumiBinary())}${path.delimiter}${process.env.PATH}`,
        HOME: home,
        PULUMI_HOME: path.join(home, "pulumi"),
        PULUMI_BACKEND_URL: `file://${path.join(home, "state")}`,
        PULUMI_CONFIG_PASSPHRASE: "for tests",
        PULUMI_SKIP_UPDATE_CHECK: "true",
        PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
        PULUMI_DEBUG_COMMANDS: "true",
        // A test of its own type-checks the examples.
        PULUMI_NODEJS_TRANSPILE_ONLY: "true",
    };
}

/** A folder in which this checkout is installed as `pulumi-confirmed`. */
export function projectFolder(): string {
    const folder = scratchFolder("project");
    mkdirSync(path.join(folder, "node_modules"));
    symlinkSync(ROOT, path.join(folder, "node_modules/pulumi-confirmed"));
    for (const name of ["@pulumi", "@types", "typescript"]) {
        symlinkSync(path.join(ROOT, "node_modules", name), path.join(folder, "node_modules", name));
    }
    writeFileSync(path.join(folder, "package.json"), "{}");
    return folder;
}

export class Stack {
    private constructor(
        readonly binary: string,
        readonly folder: string,
        readonly home: string,
        readonly env: Record<string, string>,
        /** Sent with each `up` and `preview`. */
        public config: Record<string, unknown>,
    ) {}

    static async create(options: StackOptions): Promise<Stack> {
        const home = scratchFolder("engine");
        const env = { ...(await engineEnvironment(home)), ...options.env };
        const stack = new Stack(
            await pulumiBinary(),
            options.folder ?? projectFolder(),
            home,
            env,
            options.config ?? {},
        );
        if (options.example) cpSync(path.join(ROOT, "examples", options.example), stack.folder, { recursive: true });
        if (options.program !== undefined) stack.setProgram(options.program);
        // The stack's settings file stays out of the project, which may be the checkout.
        const project = path.join(home, "init");
        mkdirSync(project);
        const name = /^name: *(\S+)/m.exec(readFileSync(path.join(stack.folder, "Pulumi.yaml"), "utf8"))[1];
        writeFileSync(path.join(project, "Pulumi.yaml"), `name: ${name}\nruntime: nodejs\n`);
        await run(stack.binary, ["stack", "init", "test"], { cwd: project, env });
        return stack;
    }

    setProgram(program: string): void {
        const project = "name: test\nmain: index.js\nruntime: { name: nodejs, options: { typescript: false } }\n";
        const imports = `const pulumi = require("@pulumi/pulumi");
            const { libvirt, ignition, talos, juju, kubevirt } = require("pulumi-confirmed");`;
        writeFileSync(path.join(this.folder, "Pulumi.yaml"), project);
        writeFileSync(path.join(this.folder, "index.js"), `${imports}\n${program}`);
    }

    /** Starts a command without waiting for it. */
    start(command: Command, ...flags: string[]): Running & { outcome: Promise<Outcome> } {
        const events = path.join(this.home, "events.jsonl");
        rmSync(events, { force: true });
        const text = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
        const config = Object.entries(this.config).map(([key, value]) => `--config=${key}=${text(value)}`);
        const args = [
            ...[command, "--stack=test", "--non-interactive", "--color=never", `--event-log=${events}`],
            `--config-file=${path.join(this.home, "init/Pulumi.test.yaml")}`,
            ...(command === "preview" ? [] : ["--yes", "--skip-preview"]),
            ...(command === "up" || command === "preview" ? config : []),
            ...flags,
        ];
        const running = start(this.binary, args, { cwd: this.folder, env: this.env });
        return { ...running, outcome: running.finished.then((result) => ({ ...result, ...readEvents(events) })) };
    }

    /** Runs a command that must succeed. */
    async succeed(command: Command, ...flags: string[]): Promise<Outcome> {
        const outcome = await this.start(command, ...flags).outcome;
        assert.equal(outcome.code, 0, outcome.output);
        return outcome;
    }

    /** Runs a command that must fail with this message, and with no stack trace. */
    async fail(command: Command, message: RegExp, ...flags: string[]): Promise<Outcome> {
        const outcome = await this.start(command, ...flags).outcome;
        assert.notEqual(outcome.code, 0, outcome.output);
        assert.match(outcome.output, message);
        assert.doesNotMatch(outcome.output, /^\s+at .*:\d+:\d+/m);
        return outcome;
    }

    up = (...flags: string[]) => this.succeed("up", ...flags);
    preview = (...flags: string[]) => this.succeed("preview", ...flags);
    refresh = (...flags: string[]) => this.succeed("refresh", ...flags);
    destroy = (...flags: string[]) => this.succeed("destroy", ...flags);

    /** Any other command. */
    pulumi(...args: string[]): Promise<string> {
        return run(this.binary, [...args, "--stack=test", "--non-interactive"], {
            cwd: path.join(this.home, "init"),
            env: this.env,
        });
    }

    async outputs() {
        return JSON.parse(await this.pulumi("stack", "output", "--json", "--show-secrets"));
    }

    /** The backend's file, with secrets encrypted. */
    stateText(): string {
        const project = /^name: *(\S+)/m.exec(readFileSync(path.join(this.folder, "Pulumi.yaml"), "utf8"))[1];
        return readFileSync(path.join(this.home, "state/.pulumi/stacks", project, "test.json"), "utf8");
    }

    /** The dynamic resources in state, each with its logical `name`. */
    resources() {
        return (JSON.parse(this.stateText()).checkpoint.latest?.resources ?? [])
            .filter(({ type }) => type.startsWith("pulumi-nodejs:dynamic"))
            .map((resource) => ({ ...resource, name: resource.urn.split("::").at(-1) }));
    }

    resource(name: string) {
        return this.resources().find((resource) => resource.name === name);
    }
}

/** The process id of the dynamic provider that a running command has started. */
export function providerOf({ child }: Running): Promise<number> {
    const isProvider = ({ command }) => /dynamic-provider|pulumi-resource-pulumi-nodejs/.test(command);
    return until("the provider to start", () => descendants(child.pid).findLast(isProvider)?.pid);
}

function readEvents(file: string): Pick<Outcome, "changes" | "steps" | "deleted"> {
    // A killed engine can leave half a line.
    const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    const events = lines.map((line) => JSON.parse(line));
    const isChange = (step) =>
        step?.type.startsWith("pulumi-nodejs:dynamic") && !["same", "refresh", "read"].includes(step.op);
    const begun = events.map((event) => event.resourcePreEvent?.metadata);
    const refreshed = new Set(begun.filter((step) => step?.op === "refresh").map((step) => step.urn));
    // A refresh begins as `refresh`, and ends as what it found.
    const found = events.map((event) => event.resOutputsEvent?.metadata).filter((step) => refreshed.delete(step?.urn));
    const steps = [...found, ...begun].filter(isChange);
    const changes = {};
    for (const { op } of steps) if (!/-replace/.test(op)) changes[op] = (changes[op] ?? 0) + 1;
    const deleted = steps
        .filter(({ op }) => op.startsWith("delete"))
        .map(({ urn, old }) => ({ name: urn.split("::").at(-1), id: old.id }));
    return { changes, deleted, steps: steps.map(({ op, urn }) => `${op} ${urn.split("::").at(-1)}`) };
}
