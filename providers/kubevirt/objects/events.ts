/** Warnings in events, where a controller says what it leaves out of a status. */
import type { Client, Warning } from "../client/client";
import { isLasting, type Waiter } from "../client/waiter";
import type { Live } from "./object";

const timeOf = ({ lastTimestamp, eventTime }: Warning) => Date.parse(lastTimestamp ?? eventTime ?? "") || 0;

/** The latest warning beside the object that concerns it. It is looked for only in a wait that lasts. */
export async function latestWarning(
    client: Client,
    { metadata: { namespace } }: Live<unknown>,
    concerns: (subject: Warning["involvedObject"]) => boolean,
    waiter: Waiter | undefined,
): Promise<string | undefined> {
    if (!isLasting(waiter) || !namespace) return undefined;
    const warnings = (await client.warningsIn(namespace)).filter(({ involvedObject }) => concerns(involvedObject));
    const [latest] = warnings.sort((one, other) => timeOf(other) - timeOf(one));
    return latest && `${latest.reason}: ${latest.message}`;
}
