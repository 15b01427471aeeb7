/** What a revision on Charmhub holds. The controller can say that only of a charm that the model has. */
import { ConfirmedError } from "../../util/errors";
import type * as Http from "../../util/http";
import { SECOND } from "../../util/time";
import type { ModelSession } from "../client/model";
import { unlessMissing } from "../client/refusal";
import { configSchema, metadataSchema, parseFile, summaryOf } from "./metadata";

type Summary = ReturnType<typeof summaryOf>;

async function fromModel(model: ModelSession, url: string): Promise<Summary | undefined> {
    const info = await unlessMissing(model.call<{ meta?: object; config?: object }>("Charms.CharmInfo", { url }));
    return (
        info?.meta && summaryOf(metadataSchema.parse(info.meta), configSchema.parse({ options: info.config }).options)
    );
}

async function fromCharmhub(model: ModelSession, name: string, revision: number): Promise<Summary | undefined> {
    const { config } = await model.call<{ config: Record<string, { value: unknown }> }>("ModelConfig.ModelGet");
    const hub = config["charmhub-url"]?.value;
    if (typeof hub !== "string" || !URL.canParse(hub)) return undefined;
    const { agentFor, exchange } = require("../../util/http") as typeof Http;
    const url = new URL(`${hub.replace(/\/$/, "")}/v2/charms/refresh`);
    const actions = [{ action: "install", "instance-key": name, name, revision }];
    const reply = await exchange(url, {
        method: "POST",
        agent: agentFor(url),
        timeout: 10 * SECOND,
        trustHint: "Check charmhub-url",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ context: [], actions, fields: ["metadata-yaml", "config-yaml"] }),
    }).catch((error: unknown) => {
        // Many networks let only the controller out.
        if (!(error instanceof ConfirmedError)) throw error;
    });
    if (reply?.status !== 200 || !reply.headers["content-type"]?.includes("json")) return undefined;
    const files = (JSON.parse(reply.text) as { results?: { charm?: Record<string, string> }[] }).results?.[0]?.charm;
    if (!files?.["metadata-yaml"]) return undefined;
    const { options } = parseFile("config.yaml", configSchema, files["config-yaml"]);
    return summaryOf(parseFile("metadata.yaml", metadataSchema, files["metadata-yaml"]), options);
}

/** Nothing if the model lacks the charm, and its Charmhub cannot be reached from here. */
export async function summarize(
    model: ModelSession,
    { url, name, revision }: { url: string; name: string; revision: number },
) {
    return (await fromModel(model, url)) ?? fromCharmhub(model, name, revision);
}
