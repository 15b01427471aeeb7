/** How far this boot's cloud-init is. Its files in /run say so in every version, and without starting Python. */
import { isBag, stringsIn, valuesAt } from "../../../util/values";
import type { Finding } from "./inputs";
import type { Outcome } from "./shell";

const SEPARATOR = "--- pulumi-confirmed ---";

/**
 * Waits some seconds, then prints a state and cloud-init's files. With `power_state`, a child of cloud-init outlives
 * it to ask for the reboot, so the end counts only once no such process is left.
 */
export const REPORT = `
run=/run/cloud-init; log=/var/log/cloud-init-output.log
lingers() { cat /proc/[0-9]*/cmdline 2> /dev/null | tr '\\0' ' ' | grep -q -e 'cloud-ini[t] modules' -e 'cloud-ini[t] --all-stages'; }
reboots() { [ -e /run/systemd/shutdown/scheduled ] || systemctl list-jobs 2> /dev/null | grep -q 'shutdown.target'; }
disabled() { [ -e $run/disabled ] || [ -e /etc/cloud/cloud-init.disabled ] || { [ -e $run/cloud-init-generator.log ] && [ ! -e $run/enabled ]; }; }
state=running
if [ -e $run/status.json ]; then :
elif disabled; then state=disabled
elif [ ! -d $run ] && [ ! -d /etc/cloud ]; then state=absent
fi
tries=0
while [ $state = running ] && [ $((tries += 1)) -le 40 ]; do
    if [ ! -s $run/result.json ] || lingers; then sleep 0.2 || sleep 1
    elif reboots; then state=rebooting
    else state=finished
    fi
done
echo $state
for file in $run/result.json $run/status.json; do echo '${SEPARATOR}'; cat $file 2> /dev/null; echo; done
echo '${SEPARATOR}'
if grep -q '"errors": \\[$' $run/result.json; then tail -c 8192 $log || sudo -n tail -c 8192 $log; fi 2> /dev/null`;

function parse(json = ""): unknown {
    try {
        return JSON.parse(json);
    } catch {
        // It is missing, or half written.
        return undefined;
    }
}

const unique = (texts: string[]) => [...new Set(texts.map((text) => text.replace(/[\s\p{Cc}]+/gu, " ").slice(0, 500)))];

function warningsIn(result: unknown, status: unknown): string[] {
    const recoverable = valuesAt(status, "v1.*.recoverable_errors").filter(isBag);
    const hasNoSeed = /^DataSourceNone/.test(stringsIn(valuesAt(result, "v1.datasource")).join());
    return [
        ...unique(stringsIn(recoverable)).map((text) => `cloud-init: ${text}`),
        ...(hasNoSeed ? ["cloud-init has found no data, and run without any. Check the domain's cloudInit"] : []),
    ];
}

export function readReport({ output }: Outcome): { finding: Finding; warnings: string[] } {
    const [state = "", resultText, statusText, ...log] = output.split(`${SEPARATOR}\n`);
    const [result, status] = [parse(resultText), parse(statusText)];
    const errors = unique(stringsIn(valuesAt(result, "v1.errors")));
    const finding = (kind: Finding["kind"], text: string) => ({ finding: { kind, text }, warnings: [] });
    if (errors.length > 0) {
        const output = { title: "The end of /var/log/cloud-init-output.log", text: log.join("") };
        return {
            finding: { kind: "failed", text: `cloud-init has failed: ${errors.join("; ")}`, output },
            warnings: [],
        };
    }
    const [stage] = stringsIn(valuesAt(status, "v1.stage")).filter((name) => /^[\w-]{1,32}$/.test(name));
    switch (state.trim().split("\n").at(-1)) {
        case "absent":
            return finding("failed", "the guest has no cloud-init. Use a cloud image, or wait for a command");
        case "disabled":
            return finding(
                "failed",
                "cloud-init is disabled in the guest, or has found no data. Give the domain a cloudInit",
            );
        case "rebooting":
            return finding("waiting", "cloud-init has asked for a reboot");
        case "finished":
            if (result) return { ...finding("ready", "cloud-init has finished"), warnings: warningsIn(result, status) };
    }
    return finding("waiting", stage ? `cloud-init is in its stage ${stage}` : "cloud-init has not finished");
}
