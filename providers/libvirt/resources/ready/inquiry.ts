/** The questions to one guest. Each look starts at most one request and waits for none, so a slow guest blocks nothing. */
import type { Attempt } from "../../../core/attempt";
import { ConfirmedError, PassingError } from "../../../util/errors";
import { SECOND } from "../../../util/time";
import type { Libvirt } from "../../client/client";
import * as domains from "../../client/rpc/domains";
import { Code, unless } from "../../client/rpc/errors";
import { recordConsole } from "../../guests/console";
import { readDomain, type DomainReading } from "../../guests/reading";
import { readSymptoms } from "../../guests/symptoms";
import { Agent } from "./agent";
import { readReport, REPORT } from "./cloud-init";
import type { Finding, Findings, Ready, ReadyWant } from "./inputs";
import { NotYetError, type Outcome, type Shell } from "./shell";
import type { GuestSsh } from "./ssh";

/** From the end of one request to the next: while a script runs, after one has ended, and while nobody answers. */
const PAUSES = { running: 0.35 * SECOND, ended: SECOND, silent: 0.6 * SECOND };
const LOOK_OUTSIDE_EVERY = 3 * SECOND;
/** Nothing tells an inquiry that its wait has timed out. It hangs up once it is no longer looked at. */
const IDLE_LIMIT = 10 * SECOND;

export class Inquiry {
    private readonly findings: Findings = {
        finding: { kind: "waiting", text: "it has not answered yet" },
        warnings: [],
    };
    private awaitsCloudInit: boolean;
    private run: { guest: DomainReading; shell: Shell; ssh?: GuestSsh } | undefined;
    private dueAt = 0;
    private lookedOutsideAt = -Infinity;
    /** Why libvirt itself could not be asked. */
    private blindness: PassingError | undefined;
    private readonly idle = setTimeout(() => this.run?.ssh?.close(), IDLE_LIMIT).unref();

    constructor(
        private readonly libvirt: Libvirt,
        private readonly want: ReadyWant,
        private readonly attempt: Attempt<Ready>,
    ) {
        this.awaitsCloudInit = want.cloudInit;
    }

    look(): Findings {
        this.idle.refresh();
        if (this.findings.finding.kind === "waiting" && this.attempt.elapsed >= this.dueAt) void this.advance();
        if (this.blindness) throw this.blindness;
        return { ...this.findings };
    }

    private async advance(): Promise<void> {
        this.dueAt = Infinity;
        let pause = PAUSES.silent;
        try {
            pause = await this.ask();
            this.blindness = undefined;
        } catch (error) {
            this.blindness = error instanceof PassingError ? error : undefined;
            if (!this.blindness) this.findings.finding = { kind: "failed", text: (error as Error).message };
        }
        this.dueAt = this.attempt.elapsed + pause;
        if (this.findings.finding.kind !== "waiting") this.run?.ssh?.close();
        if (this.findings.finding.kind !== "waiting" || pause === 0) this.attempt.wake();
    }

    /** Gives the pause before the next question. */
    private async ask(): Promise<number> {
        const { findings, want } = this;
        const { shell } = (this.run ??= await this.meet());
        try {
            const outcome = await shell.run(this.awaitsCloudInit ? REPORT : (want.command ?? "true"));
            if (findings.outside) findings.finding = { kind: "waiting", text: `${this.awaited} has not finished` };
            findings.outside = undefined;
            return outcome ? this.take(outcome) : PAUSES.running;
        } catch (error) {
            if (!(error instanceof NotYetError)) throw error;
            findings.finding = { kind: "waiting", text: error.message };
            if (this.attempt.elapsed - this.lookedOutsideAt >= LOOK_OUTSIDE_EVERY) await this.lookOutside();
            return PAUSES.silent;
        }
    }

    private get awaited(): string {
        return this.awaitsCloudInit ? "cloud-init" : "the command";
    }

    private take(outcome: Outcome): number {
        if (!this.awaitsCloudInit) {
            this.findings.finding = findingOf(outcome);
            return PAUSES.ended;
        }
        const { finding, warnings } = readReport(outcome);
        this.awaitsCloudInit = finding.kind !== "ready";
        const goesOn = finding.kind === "ready" && !!this.want.command;
        this.findings.finding = goesOn ? { kind: "waiting", text: "the command has not finished" } : finding;
        this.findings.warnings = warnings;
        return goesOn ? 0 : PAUSES.running;
    }

    private async meet(): Promise<NonNullable<typeof this.run>> {
        const { libvirt, want } = this;
        const guest = await readDomain(libvirt, want.domain);
        if (!guest) throw new ConfirmedError(`there is no domain "${want.domain}"`);
        if (guest.state === "unknown") throw new PassingError("it is starting or stopping");
        if (!guest.live || guest.state === "crashed") throw new ConfirmedError(`the guest is ${guest.state}`);
        this.findings.finding = { kind: "waiting", text: `${this.awaited} has not finished` };
        const agent = new Agent(libvirt, guest.handle);
        if (!want.ssh) return { guest, shell: agent };
        const ssh = new (require("./ssh") as typeof import("./ssh")).GuestSsh(libvirt, want.domain, want.ssh, agent);
        return { guest, shell: ssh, ssh };
    }

    /** Why a guest is silent: it has stopped, or its console may tell. */
    private async lookOutside(): Promise<void> {
        const { libvirt, findings, attempt, run } = this;
        if (!run?.guest.live) return;
        const { handle, live } = run.guest;
        this.lookedOutsideAt = attempt.elapsed;
        const now = await unless(Code.noDomain, libvirt.call(domains.lookUp, handle.name));
        const isSameRun = now?.uuid === handle.uuid && now.id === handle.id;
        findings.outside = isSameRun
            ? { live, ...(await readSymptoms(libvirt, handle, live, attempt.elapsed)) }
            : { live, cause: undefined, console: recordConsole(libvirt, handle) };
        if (!isSameRun) this.run = undefined;
    }
}

function findingOf({ status, output }: Outcome): Finding {
    if (status === 0) return { kind: "ready", text: "the command has succeeded" };
    return {
        kind: "waiting",
        text: `the command exits with ${status}`,
        output: { title: "Its last output", text: output },
    };
}
