import { Deployment, type Link } from "../../providers/core/deployment";
import { messageOf, redact } from "../../providers/util/errors";
import type { StackConfig, System } from "../../providers/core/system";
import { formatDuration, SECOND, within } from "../../providers/util/time";
import { catalogOf, SYSTEMS } from "../core/catalogs";

export interface Finding {
    system: string;
    status: "ok" | "failed" | "not configured";
    message: string;
}

const PATIENCE = 30 * SECOND;

/** Tries the named systems, or all that are configured. */
export function examine(named: string[], config: StackConfig): Promise<Finding[]> {
    const systems = (named.length > 0 ? named : SYSTEMS).flatMap((name) => catalogOf(name)?.system ?? []);
    return Promise.all(systems.map((system) => examineOne(system, config, named.length > 0)));
}

async function examineOne(system: System<unknown>, config: StackConfig, evenUnconfigured: boolean): Promise<Finding> {
    const { name, checkup } = system;
    const deployment = new Deployment();
    const links: Link<unknown>[] = [];
    const connect = (inputs: object) => {
        const link = deployment.link(system, inputs, config);
        links.push(link);
        return link.client;
    };
    try {
        if (!checkup || !(evenUnconfigured || checkup.isConfigured(config))) {
            return { system: name, status: "not configured", message: "" };
        }
        const silence = () => new Error(`no answer in ${formatDuration(PATIENCE)}. Check the address and any firewall`);
        return {
            system: name,
            status: "ok",
            message: await within(PATIENCE, checkup.examine(config, connect), silence),
        };
    } catch (error) {
        return {
            system: name,
            status: "failed",
            message: redact(
                messageOf(error),
                links.flatMap((link) => link.secrets),
            ),
        };
    }
}

export function render(findings: Finding[]): string {
    const lines = findings.map(
        ({ system, status, message }) => `${system.padEnd(10)}${status}${message && `: ${message}`}`,
    );
    if (findings.every(({ status }) => status === "not configured")) {
        lines.push("\nNo connection is configured. Set one, for example: pulumi config set libvirt:uri qemu:///system");
    }
    return lines.join("\n");
}
