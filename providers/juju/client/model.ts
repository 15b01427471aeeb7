import { extname } from "node:path";
import { ConfirmedError } from "../../util/errors";
import { Search, sharedRead } from "../../util/shared-read";
import { SECOND } from "../../util/time";
import type { Access } from "../connection";
import { errorFrom } from "./refusal";
import { Session } from "./session";
import { upload, type Content } from "./upload";
import type { FullStatus, Status, WireError } from "./wire";

/** Status is the controller's costliest read. These are the least pauses between two of them. */
const EAGER_PAUSE = 10;
const PATIENT_PAUSE = SECOND / 2;
const PATIENT_AFTER = 3 * SECOND;

/** The socket to one model, with the reads that its resources share. */
export class ModelSession extends Session {
    constructor(
        access: Access,
        readonly uuid: string,
    ) {
        super(access, `/model/${uuid}/api`);
    }

    private readonly answers = new Map<string, Promise<unknown>>();

    /** For a preview, where resources come one at a time and many ask the same. */
    askOnce<Answer>(question: object, ask: () => Promise<Answer>): Promise<Answer> {
        const key = JSON.stringify(question);
        if (!this.answers.has(key)) this.answers.set(key, ask());
        return this.answers.get(key) as Promise<Answer>;
    }

    private readonly eagerStatus = sharedRead(async (): Promise<Status> => {
        const status = await this.call<FullStatus>("Client.FullStatus", { patterns: [] });
        // Maps, so that an application may be called "constructor".
        return {
            isKubernetes: status.model.type === "caas",
            applications: new Map(Object.entries(status.applications ?? {})),
            saas: new Map(Object.entries(status["remote-applications"] ?? {})),
            machines: new Map(
                Object.entries(status.machines ?? {}).flatMap((host) => [
                    host,
                    ...Object.entries(host[1].containers ?? {}),
                ]),
            ),
            relations: status.relations ?? [],
        };
    }, EAGER_PAUSE);

    private readonly patientStatus = sharedRead(this.eagerStatus, PATIENT_PAUSE);

    /** @param waited Milliseconds for which the caller has been waiting. Long waiters share slower reads. */
    status(waited = 0): Promise<Status> {
        return waited < PATIENT_AFTER ? this.eagerStatus() : this.patientStatus();
    }

    readonly annotations = sharedRead(() => this.annotationsOf(`model-${this.uuid}`));

    private readonly search = new Search(async () => Object.entries(await this.annotations()));

    /** For one that is seldom there. It may miss one that was set a moment ago. */
    async rareAnnotation(key: string): Promise<string | undefined> {
        return (await this.search.for(([one]) => one === key))[0]?.[1];
    }

    async annotationsOf(tag: string): Promise<Record<string, string>> {
        type Item = { annotations: Record<string, string> | null; error?: { error?: WireError } };
        const entities = [{ tag }];
        // This one method wraps its error twice, and sends the empty wrapper on success.
        const [item] = (await this.call<{ results: Item[] }>("Annotations.Get", { entities })).results;
        if (item?.error?.error) throw errorFrom(item.error.error);
        return item?.annotations ?? {};
    }

    /** An empty value removes the annotation. */
    async annotate(annotations: Record<string, string>, entity = `model-${this.uuid}`): Promise<void> {
        const params = { annotations: [{ entity, annotations }] };
        // Only failures are listed.
        const { results } = await this.call<{ results: { error?: WireError }[] | null }>("Annotations.Set", params);
        if (results?.[0]?.error) throw errorFrom(results[0].error);
    }

    /** For each offer UUID, the version that its next consumption will get. Empty on Juju 4. */
    readonly sequences = sharedRead(async (): Promise<Record<string, number>> => {
        return (await this.call<{ sequences: Record<string, number> | null }>("ModelConfig.Sequences")).sequences ?? {};
    });

    /** @param file The name in the charm's metadata, whose extension Juju insists on. */
    async uploadResource(application: string, name: string, file: string, content: Content): Promise<void> {
        const path = `/model/${this.uuid}/applications/${application}/resources/${encodeURIComponent(name)}`;
        const headers = {
            "Content-Type": "application/octet-stream",
            "Content-Sha384": content.sha384.toString("hex"),
            "Content-Disposition": `form-data; filename="upload${encodeURIComponent(extname(file))}"`,
        };
        await upload(await this.about(), this.access.login, { path, content, headers });
    }

    /** Resolves to the charm's URL, which has a new revision each time. */
    async uploadCharm(name: string, content: Content): Promise<string> {
        const path = `/model-${this.uuid}/charms/${name}-${content.sha256.toString("hex").slice(0, 7)}`;
        const headers = { "Content-Type": "application/zip", "Juju-Curl": `local:${name}` };
        const { text } = await upload(await this.about(), this.access.login, { path, content, headers });
        const url = /"charm-url":\s*"(local:[^"]+)"/.exec(text)?.[1];
        if (url) return url;
        throw new ConfirmedError("the controller took the charm, but did not say under which name");
    }
}
