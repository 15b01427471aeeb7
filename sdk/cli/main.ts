#!/usr/bin/env node
import { parseArgs } from "node:util";
import { messageOf } from "../../providers/util/errors";
import { SYSTEMS } from "../core/catalogs";
import { examine, render } from "./doctor";
import { printProgram } from "./print-program";
import { loadStackConfig } from "./stack-config";

const HELP = `Usage: pulumi-confirmed COMMAND [options]

  doctor [SYSTEM ...]            Tries each configured connection, and says what is wrong and how to fix it.
                                 Systems: ${SYSTEMS.join(", ")}
  import libvirt [DOMAIN ...]    Prints a program that adopts a host, or those guests and what they depend on
  import juju MODEL ...          The same for models
  import kubevirt NAMESPACE ...  The same for the VMs and DataVolumes of namespaces
  import talos [NODE ...]        The same for the nodes of the talosconfig, and any that are named
  import terraform FILE          The same for the objects in a Terraform state file
  convert FILE [OVERLAY ...]     Prints the program for a Juju bundle.yaml or a talhelper talconfig.yaml

  -s, --stack NAME        the stack whose config to read (default: the selected one)
  -c, --config KEY=VALUE  a setting that overrides the stack's, such as libvirt:uri=qemu:///system
      --json              doctor: print the findings as JSON
      --set-secrets       import, convert: store the program's secrets in the stack, without printing them
  -h, --help              print this

No command changes a server. Exit code: 0 on success, 1 if a connection that doctor tried does not work, else 2.`;

const OPTIONS = {
    stack: { type: "string", short: "s" },
    config: { type: "string", short: "c", multiple: true },
    json: { type: "boolean" },
    "set-secrets": { type: "boolean" },
    help: { type: "boolean", short: "h" },
} as const;

const parse = () => parseArgs({ options: OPTIONS, allowPositionals: true });
type Options = ReturnType<typeof parse>["values"];

const inventory = () => require("../inventory/commands") as typeof import("../inventory/commands");

async function doctor(systems: string[], options: Options): Promise<number> {
    const unknown = systems.find((system) => !SYSTEMS.includes(system));
    if (unknown) throw new Error(`there is no system "${unknown}"`);
    const findings = await examine(systems, loadStackConfig(options.stack, options.config));
    console.log(options.json ? JSON.stringify({ findings }, null, 2) : render(findings));
    if (findings.some(({ status }) => status === "failed")) return 1;
    return findings.some(({ status }) => status === "ok") ? 0 : 2;
}

function listing([source, ...names]: string[], options: Options) {
    if (!source) throw new Error(`say what to import: ${SYSTEMS.join(", ")} or terraform`);
    const config = loadStackConfig(options.stack, options.config);
    if (source !== "terraform") return inventory().importSystem(source, names, config);
    const [file] = names;
    if (!file || names.length > 1) throw new Error("name one Terraform state file");
    return inventory().importTerraform(file, config);
}

async function main(): Promise<number> {
    const { values: options, positionals } = parse();
    const [command, ...words] = positionals;
    if (options.help) console.log(HELP);
    else if (command === "doctor") return doctor(words, options);
    else if (command === "import") printProgram(await listing(words, options), options);
    else if (command === "convert") printProgram(await inventory().convertFiles(words), options);
    else throw new Error(command ? `there is no command "${command}"` : "no command was given");
    return 0;
}

// A server that never answered may still hold a socket open, so the process ends itself.
const exit = (code: number) => process.stdout.write("", () => process.exit(code));

main().then(exit, (error: unknown) => {
    console.error(`pulumi-confirmed: ${messageOf(error)}\nSee pulumi-confirmed --help`);
    exit(2);
});
