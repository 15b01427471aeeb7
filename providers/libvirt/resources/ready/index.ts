/** A wait, and no object: state records only that the guest was once found ready. */
import type { View } from "../../../core/attempt";
import type { Definition } from "../../../core/definition";
import { act, failed, pending, settled, type Verdict } from "../../../core/verdict";
import { MINUTE } from "../../../util/time";
import { lazy } from "../../../util/values";
import { masked } from "../../first-boot/masking";
import { consoleInWords, lastLines } from "../../guests/symptoms";
import { system } from "../../system";
import { readyInputs, readyRules, type Findings, type Ready, type ReadyWant } from "./inputs";

const inquiries = lazy(() => require("./inquiry") as typeof import("./inquiry"));

/** The inputs whose change has the guest asked again. */
const RENEWING = ["guest", "triggers", "cloudInit", "command"];

const isDue = (want: ReadyWant, view: View<Ready>) =>
    !want.guest?.isStopped && RENEWING.some((input) => view.asks(input));

export const ready: Definition<Ready> = {
    token: "libvirt:Ready",
    noun: "guest",
    system,
    inputs: readyInputs,
    rules: readyRules,
    timeouts: { create: 20 * MINUTE, update: 20 * MINUTE },
    identity: { key: ({ domain }) => domain, locate: (domain) => ({ domain }) },

    observe: (_libvirt, _want, { notes }) => Promise.resolve(notes.inquiry?.look() ?? {}),
    judge(want, seen, view) {
        if (!isDue(want, view)) return settled();
        const { finding, warnings = [], outside } = seen ?? {};
        if (finding) return judgeFindings({ finding, warnings, outside }, view);
        // Asking runs commands in the guest. As a write it is never done by a preview or a refresh.
        return act(
            "ask the guest",
            (libvirt, attempt) =>
                Promise.resolve((attempt.notes.inquiry = new (inquiries().Inquiry)(libvirt, want, attempt))),
            { noRepair: true },
        );
    },
    foresee(_libvirt, { cloudInit, command }, _seen, { verdict }) {
        const awaited = [cloudInit && "cloud-init", command && "the command"].filter(Boolean).join(" and ");
        return { effects: verdict?.kind === "act" ? [`wait for ${awaited || "a login"}`] : [] };
    },
    describe: () => ({}),

    sdk: { outputs: {}, references: { domain: { to: ["libvirt:Domain"] } }, sample: () => ({}) },
};

function judgeFindings({ finding, warnings, outside }: Findings, view: View<Ready>): Verdict<Ready> {
    const { kind, text, output } = finding;
    const evidence = () => {
        const lines = output && lastLines(masked(output.text, view));
        const console = outside && consoleInWords(outside.live, masked(outside.console, view));
        return [lines && `${output.title}:\n${lines}`, console].filter(Boolean).join("\n");
    };
    if (kind === "waiting")
        return pending(outside?.cause ? `${text}. Likely cause: ${outside.cause}` : text, { evidence, beat: 500 });
    const failure = () => [masked(text, view), evidence(), "Fix the cause, then run the command again"].filter(Boolean);
    const verdict = kind === "ready" ? settled() : failed(failure().join("\n"));
    return { ...verdict, warnings: warnings.map((warning) => masked(warning, view)) };
}
