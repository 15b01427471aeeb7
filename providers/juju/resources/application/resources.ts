/** The files and images that come with a charm. */
import type { View } from "../../../core/attempt";
import { interrupts } from "../../../core/harm";
import { failed, harmsOf, type Verdict } from "../../../core/verdict";
import { fileContent, isPath, textContent } from "../../charms/content";
import type { ModelSession } from "../../client/model";
import { actIn } from "../../models/common";
import { installed, setCharm, stageResources } from "./origin";
import type { ApplicationShape, Aspect, CharmResource, Seen, Want } from "./shape";

/** Juju 4 hashes what Go's encoder makes of it, so it is written as that would. */
export function imageDetails(image: string, credentials: Want["registryCredentials"]): string {
    const covers = (prefix: string) => image.startsWith(prefix) && /^[/:@]?$/.test(image.charAt(prefix.length));
    const [, login] =
        Object.entries(credentials)
            .map(([prefix, one]) => [prefix.replace(/\/$/, ""), one] as const)
            .filter(([prefix]) => covers(prefix))
            .sort(([one], [other]) => other.length - one.length)[0] ?? [];
    const json = JSON.stringify({ ImageName: image, username: login?.username ?? "", password: login?.password ?? "" });
    return json.replace(/[<>&\u2028\u2029]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const fingerprintOf = (text: string) => textContent(text).sha384.toString("base64");

function holds(want: Want, { files }: Seen, live: CharmResource, view: View<ApplicationShape>): boolean {
    const { name, fingerprint } = live;
    const declared = want.resources[name] ?? "";
    if (typeof declared === "number") return live.origin === "store" && live.revision === declared;
    if (isPath(declared)) {
        // A file that is missing is taken to be unchanged, unless another is named.
        const last = view.asks(`resources.${name}`) ? undefined : view.memo.localResources?.[name];
        return fingerprint === (files.resources[name] ?? last);
    }
    const details = imageDetails(declared, want.registryCredentials);
    // The first release sent the name alone.
    const forms =
        details === imageDetails(declared, {}) ? [details, JSON.stringify({ ImageName: declared })] : [details];
    return forms.map(fingerprintOf).includes(fingerprint ?? "");
}

function change(
    want: Want,
    seen: Seen,
    live: CharmResource,
    { memo }: View<ApplicationShape>,
): Verdict<ApplicationShape> {
    const { name, type, path } = live;
    const declared = want.resources[name] ?? "";
    const harm = interrupts(`give its units another resource "${name}"`, {
        askedBy: ["resources", "registryCredentials", "charm", "channel", "revision"],
        isShown: name in seen.files.resources && seen.files.resources[name] !== memo.localResources?.[name],
    });
    if (typeof declared === "number") {
        const setRevision = async (model: ModelSession) => {
            const charm = await installed(model, want.name);
            await setCharm(model, want.name, charm, await stageResources(model, want, charm, [live]));
        };
        return actIn(want, `set the revision of resource ${name}`, setRevision, { harm });
    }
    const isFile = isPath(declared);
    if (isFile !== (type === "file")) {
        return failed(
            isFile
                ? `resource "${name}" is an image, not a file. Give its name, like "ghcr.io/team/app:1"`
                : `resource "${name}" is a file, not an image. Give its revision, or a path that begins with "./"`,
        );
    }
    const attach = async (model: ModelSession) => {
        const content = isFile
            ? await fileContent(declared)
            : textContent(imageDetails(declared, want.registryCredentials));
        await model.uploadResource(want.name, name, path, content);
    };
    return actIn(want, `attach resource ${name}`, attach, { harm });
}

export const resources: Aspect = {
    // What was attached by hand cannot be read back, so a refresh marks the application for repair instead.
    drift: () => ({}),
    judge(want, seen, view) {
        const names = seen.resources.map(({ name }) => name);
        const unknown = Object.keys(want.resources).find((name) => !names.includes(name));
        if (unknown !== undefined)
            return failed(`the charm has no resource "${unknown}". It has: ${names.join(", ") || "none"}`);
        const due = seen.resources.filter(
            (live) => Object.hasOwn(want.resources, live.name) && !holds(want, seen, live, view),
        );
        const [first, ...later] = due.map((live) => change(want, seen, live, view));
        return first && { ...first, ahead: later.flatMap(harmsOf) };
    },
};
