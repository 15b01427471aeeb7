import { spawnSync } from "node:child_process";
import { MINUTE } from "../../providers/util/time";
import type { Listing } from "../inventory";

/** The program goes to standard output, once all else has worked. What is for people goes to standard error. */
export function printProgram(
    { program, secrets, notes }: Listing,
    options: { stack?: string; "set-secrets"?: boolean },
): void {
    const unset = Object.entries(secrets).filter(([key, value]) => {
        if (value === undefined || !options["set-secrets"]) return true;
        return (setSecret(key, value, options.stack), false);
    });
    for (const note of notes) console.error(`note: ${note}`);
    const [known, unknown] = [true, false].map((has) =>
        unset.flatMap(([key, value]) => ((value !== undefined) === has ? [key] : [])),
    );
    if (known?.length)
        console.error(
            `The program reads the secrets ${known.join(", ")}. Run this again with --set-secrets to store them in the stack`,
        );
    for (const key of unknown ?? []) console.error(`Set a secret with: pulumi config set --secret ${key}`);
    process.stdout.write(program);
}

/** By standard input, which no list of processes shows. Pulumi takes one line ending off. */
function setSecret(key: string, value: string, stack: string | undefined): void {
    const args = ["config", "set", "--secret", "--non-interactive", ...(stack ? [`--stack=${stack}`] : []), key];
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { status, stderr, error } = spawnSync("pulumi", args, {
        input: `${value}\n`,
        encoding: "utf8",
        env,
        timeout: MINUTE,
    });
    if (status !== 0) throw new Error(`pulumi could not set ${key}: ${error?.message ?? stderr.trim()}`);
}
