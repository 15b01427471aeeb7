/**
 * A schematic's kernel arguments reach a node only if it takes its command line from the image. Before contract 1.12
 * one that boots by GRUB does not, so there they are written into `machine.install.extraKernelArgs` as well.
 */
import { stringsIn, valuesAt, withValue, type Bag } from "../../util/values";
import { kindOf, writeDocuments } from "./documents";

const FIELD = "machine.install.extraKernelArgs";
const NOTE = /^# The first (\d+) of machine\.install\.extraKernelArgs are the schematic's\.\n/;

const inMain = (config: Bag[], path: string) => config.flatMap((one) => (kindOf(one) ? [] : valuesAt(one, path)));

export const kernelArgsOf = (config: Bag[]): string[] => stringsIn(inMain(config, FIELD));

/** Whether GRUB is told to take the command line from the image, as systemd-boot always does. */
export const usesImageCommandLine = (config: Bag[]): boolean =>
    inMain(config, "machine.install.grubUseUKICmdline").includes(true) ||
    config.some((one) => kindOf(one) === "UnattendedInstallConfig");

export function withKernelArgs(config: Bag[], args: string[]): Bag[] {
    const value = args.length > 0 ? args : undefined;
    return config.map((one) => (kindOf(one) || !one.machine ? one : withValue(one, FIELD, value)));
}

/** Those that `writeWithSchematicArgs` noted in the text. */
export const schematicArgsOf = (text: string, config: Bag[]): string[] =>
    kernelArgsOf(config).slice(0, Number(NOTE.exec(text)?.[1] ?? 0));

/** The text of a config that began with these arguments, and has been patched since. */
export function writeWithSchematicArgs(config: Bag[], args: string[]): string {
    const all = kernelArgsOf(config);
    if (args.length === 0 || args.some((arg, at) => all[at] !== arg)) return writeDocuments(config);
    const own = all.slice(args.length);
    // Talos refuses the field beside that setting.
    if (usesImageCommandLine(config)) return writeDocuments(withKernelArgs(config, own));
    const note = `# The first ${args.length} of ${FIELD} are the schematic's.\n`;
    return note + writeDocuments(withKernelArgs(config, [...args, ...own.filter((arg) => !args.includes(arg))]));
}
