/** QEMU's guest agent, by way of libvirt. */
import { BusyError, ConfirmedError, messageOf } from "../../../util/errors";
import { KiB } from "../../../util/size";
import type { Libvirt } from "../../client/client";
import * as agent from "../../client/rpc/agent";
import { Code, hasCode, LibvirtError } from "../../client/rpc/errors";
import type { DomainHandle } from "../../client/rpc/handles";
import { NotYetError, outcomeOf, WRAPPER, type Outcome, type Shell } from "./shell";

const SECONDS_TO_ANSWER = 10;

/** The agent's own words, which no locale changes. It also disables commands while file systems are frozen. */
const FORBIDDEN = /has been disabled(?!.*frozen)|has not been found/;
const NO_SHELL = /Failed to execute child process/;
const NO_FILE = /No such file/;

/** The agent will never do this. */
export class AgentRefusal extends ConfirmedError {}

export class Agent implements Shell {
    private pid: number | undefined;

    constructor(
        private readonly libvirt: Libvirt,
        private readonly domain: DomainHandle,
    ) {}

    async run(script: string): Promise<Outcome | undefined> {
        try {
            const start = { path: "/bin/sh", arg: ["-c", WRAPPER, script], "capture-output": true };
            this.pid ??= (await this.ask<{ pid: number }>("guest-exec", start)).pid;
            const status = await this.ask<{ exited: boolean; "out-data"?: string }>("guest-exec-status", {
                pid: this.pid,
            });
            if (!status.exited) return undefined;
            this.pid = undefined;
            return outcomeOf(Buffer.from(status["out-data"] ?? "", "base64").toString());
        } catch (error) {
            if (error instanceof NotYetError) this.pid = undefined;
            if (!(error instanceof AgentRefusal)) throw error;
            throw new ConfirmedError(`${error.message}. Give ssh, to go over SSH instead`);
        }
    }

    /** The start of a file; empty if there is none. Some agents that run no command still read files. */
    async read(path: string): Promise<string> {
        const handle = await this.ask<number>("guest-file-open", { path, mode: "r" }).catch((error: unknown) => {
            if (!NO_FILE.test(messageOf(error))) throw error;
        });
        if (handle === undefined) return "";
        try {
            const read = await this.ask<{ "buf-b64": string }>("guest-file-read", { handle, count: 16 * KiB });
            return Buffer.from(read["buf-b64"], "base64").toString();
        } finally {
            await this.ask("guest-file-close", { handle });
        }
    }

    private async ask<Result>(execute: string, args: object): Promise<Result> {
        const json = JSON.stringify({ execute, arguments: args });
        const request = { domain: this.domain, json, seconds: SECONDS_TO_ANSWER, flags: 0 };
        const reply = await this.libvirt.call(agent.command, request).catch(explain);
        return (JSON.parse(reply ?? "{}") as { return: Result }).return;
    }
}

function explain(error: unknown): never {
    if (!(error instanceof LibvirtError || error instanceof BusyError)) throw error;
    const { message } = error;
    if (hasCode(error, Code.unsupportedArgument))
        throw new AgentRefusal("the domain has no channel for a guest agent, which guestAgent: true adds");
    if (FORBIDDEN.test(message)) throw new AgentRefusal(`the guest agent forbids it (${message})`);
    if (NO_SHELL.test(message)) throw new AgentRefusal(`the guest agent cannot run /bin/sh (${message})`);
    throw new NotYetError(
        hasCode(error, Code.agentUnresponsive)
            ? "its guest agent, qemu-guest-agent, does not answer yet"
            : `its guest agent cannot be asked: ${message}`,
    );
}
