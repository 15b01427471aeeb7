import { ConfirmedError, messageOf, redact } from "../util/errors";
import { parseArguments } from "../util/parse";
import { MINUTE } from "../util/time";
import type { Query } from "./catalog";
import { confirm, StepLog } from "./confirm";
import type { Deployment } from "./deployment";
import { secretsIn } from "./inputs";
import type { StackConfig } from "./system";
import { settled } from "./verdict";

/** Runs a `getX` function against its server. */
export async function runQuery<Args, Result extends object, Client>(
    query: Query<Args, Result, Client>,
    args: unknown,
    deployment: Deployment,
    config: StackConfig,
): Promise<Result> {
    const parsed = parseArguments(query.token, query.inputs, args);
    const link = deployment.link(query.system, parsed as object, config);
    const waitsFor = query.waitsFor?.(parsed) ?? 0;
    let result: Result | undefined;
    try {
        await confirm({
            goal: "answer",
            timeout: 2 * MINUTE + waitsFor,
            longestRead: MINUTE + waitsFor,
            clock: deployment.clock,
            steps: new StepLog(deployment.clock),
            abort: new AbortController(),
            patience: () => link.patience,
            read: async () => {
                result ??= await query.read(link.client, parsed);
                return settled();
            },
            write: () => Promise.resolve(),
            lock: () => Promise.resolve(false),
            report: () => undefined,
        });
    } catch (error) {
        const secrets = [...link.secrets, ...secretsIn(query.inputs, parsed)];
        throw new ConfirmedError(redact(`${query.token}: ${messageOf(error)}`, secrets));
    }
    return result as Result;
}
