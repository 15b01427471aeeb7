#!/usr/bin/env node
import { parseArgs } from "node:util";
import { messageOf } from "../../providers/util/errors";
import { SYSTEMS } from "../core/catalogs";
import { examine, render } from "./doctor";
import { loadStackConfig } from "./stack-config";

const HELP = `Usage: pulumi-confirmed doctor [system ...] [options]

Tries each configured connection, reading only, and says what is wrong and how to fix it.
Systems: ${SYSTEMS.join(", ")}. Without one, all that stack config, the environment or the usual files point at.

  -s, --stack NAME        the stack whose config to read (default: the selected one)
  -c, --config KEY=VALUE  a setting that overrides the stack's, such as libvirt:uri=qemu:///system
      --json              print the findings as JSON
  -h, --help              print this

Exit code: 0 if every connection works, 1 if one does not, 2 if none is configured or the command is wrong.`;

const OPTIONS = {
    stack: { type: "string", short: "s" },
    config: { type: "string", short: "c", multiple: true },
    json: { type: "boolean" },
    help: { type: "boolean", short: "h" },
} as const;

async function main(): Promise<number> {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    const [command, ...systems] = positionals;
    if (values.help) {
        console.log(HELP);
        return 0;
    }
    if (command !== "doctor") throw new Error(command ? `there is no command "${command}"` : "no command was given");
    const unknown = systems.find((system) => !SYSTEMS.includes(system));
    if (unknown) throw new Error(`there is no system "${unknown}"`);

    const findings = await examine(systems, loadStackConfig(values.stack, values.config));
    console.log(values.json ? JSON.stringify({ findings }, null, 2) : render(findings));
    if (findings.some(({ status }) => status === "failed")) return 1;
    return findings.some(({ status }) => status === "ok") ? 0 : 2;
}

// A server that never answered may still hold a socket open, so the process ends itself.
const exit = (code: number) => process.stdout.write("", () => process.exit(code));

main().then(exit, (error: unknown) => {
    console.error(`pulumi-confirmed: ${messageOf(error)}\nSee pulumi-confirmed --help`);
    exit(2);
});
