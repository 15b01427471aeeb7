/** What an image decides besides the version: the platform, Secure Boot, and the kernel's command line. */
import { isDeepStrictEqual } from "node:util";
import { stableHex } from "../../../util/stable";
import { listSome } from "../../../util/values";
import { EMPTY_SCHEMATIC } from "../../image/schematic";
import { targetOfImage } from "../../image/urls";
import { factsOf, goalOf, takesEffect } from "./goal";
import type { MachineView, Reading, Want } from "./shape";

/** Otherwise the installer builds the command line anew, from the running platform and the config's arguments. */
function takesImageCommandLine(want: Want, { firmware }: Reading): boolean {
    return !!firmware?.bootedWithUki || !!firmware?.secureBoot || goalOf(want).usesImageCommandLine;
}

export function secureBootMismatch(want: Want, firmware: Reading["firmware"]): string | undefined {
    const target = targetOfImage(goalOf(want).installer ?? "");
    if (!target || !firmware || firmware.secureBoot === target.secureBoot) return undefined;
    return firmware.secureBoot
        ? "it runs with Secure Boot, and would not start from the unsigned installer. Set secureBoot: true"
        : "it runs without Secure Boot, which no installer turns on. Drop secureBoot, or boot it from a signed image";
}

/** How the declared installer does not suit the machine. */
export function bootMismatch(want: Want, seen: Reading): string | undefined {
    const { platform = "container" } = seen;
    const declared = targetOfImage(goalOf(want).installer ?? "")?.platform ?? platform;
    // The default installer is for metal, and does no harm where it leaves the platform alone.
    const isHarmless = declared === "metal" && !takesImageCommandLine(want, seen);
    if (platform === "container") return undefined;
    if (declared === platform || isHarmless) return secureBootMismatch(want, seen.firmware);
    return (
        `it runs on the platform ${platform}, but its installer is for ${declared}. Set platform: "${platform}", or ` +
        `reinstall it from an image for ${declared}`
    );
}

/** Whether the config asks for another platform or Secure Boot than the one that the node has. */
export function changesTarget(want: Want, seen: Reading): boolean {
    const [from, to] = [factsOf(seen, want).installer, goalOf(want).installer];
    return !isDeepStrictEqual(targetOfImage(from ?? ""), targetOfImage(to ?? ""));
}

export const wordsOf = (args: readonly string[]): string[] => args.flatMap((arg) => arg.match(/\S+/g) ?? []);

/** `-name` takes an argument out, be it a default or an earlier one. */
function wordsToFind(args: string[]): string[] {
    const words = wordsOf(args);
    return words.filter((word, at) => !word.startsWith("-") && !words.includes(`-${word.split("=")[0]}`, at));
}

/** An argument's value may be a token. */
const inWords = (words: string[]) => listSome([...new Set(words.map((word) => word.replace(/=.*/s, "=…")))]);

/** The declared arguments that the kernel did not get: those that an upgrade would bring, and the others. */
function missingArguments(want: Want, seen: Reading) {
    const goal = goalOf(want);
    const ofSchematic = [
        ...goal.schematicArgs,
        ...(goal.schematic === seen.schematic ? (seen.schematicArgs ?? []) : []),
    ];
    const missing = wordsToFind([...ofSchematic, ...goal.kernelArgs]).filter(
        (word) => seen.commandLine?.includes(word) === false,
    );
    const carried = wordsOf(takesImageCommandLine(want, seen) ? ofSchematic : goal.kernelArgs);
    return {
        curable: missing.filter((word) => carried.includes(word)),
        ignored: missing.filter((word) => !carried.includes(word)),
    };
}

/** In words, how the command line differs from the one that an upgrade would give. */
export function argumentGap(want: Want, seen: Reading, { memo }: MachineView): string | undefined {
    // The installer reads the active config.
    if (!takesEffect(want) && !isDeepStrictEqual(factsOf(seen, want).kernelArgs, goalOf(want).kernelArgs))
        return undefined;
    const { curable } = missingArguments(want, seen);
    if (curable.length > 0) return `a kernel without the declared arguments ${inWords(curable)}`;
    const left = (memo.retiredArgs ?? []).flatMap((digest) => seen.commandLine?.filter(hasDigest(digest)) ?? []);
    if (left.length === 0 || takesImageCommandLine(want, seen)) return undefined;
    return `a kernel with the arguments ${inWords(left)}, which are no longer declared`;
}

/** `memo` is not encrypted. */
export const digestOfArgument = (word: string): string => stableHex(word, 16);

const hasDigest = (digest: string) => (word: string) => digestOfArgument(word) === digest;

/** The declared arguments that no upgrade would bring, with the remedy. */
export function ignoredArguments(want: Want, seen: Reading): string | undefined {
    const running = seen.schematic ?? EMPTY_SCHEMATIC;
    const { ignored } = missingArguments(want, seen);
    // What another schematic holds shows only once it runs.
    if (ignored.length === 0 || (goalOf(want).schematic ?? running) !== running) return undefined;
    const [source, place] = takesImageCommandLine(want, seen)
        ? ["its image", "the schematic's extraKernelArgs"]
        : ["its config", "machine.install.extraKernelArgs"];
    return `the kernel arguments ${inWords(ignored)} have no effect, since it takes them from ${source}. Put them in ${place}`;
}
