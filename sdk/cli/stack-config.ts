import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import type { StackConfig } from "../../providers/core/system";
import { readTextFile } from "../../providers/util/text";
import { SECOND } from "../../providers/util/time";
import { isBag, mapValues } from "../../providers/util/values";
import { readYaml } from "../../providers/util/yaml";

type Values = Record<string, string | undefined>;

/** The config of a stack of the project in the working folder, under any `KEY=VALUE` overrides. */
export function loadStackConfig(stack: string | undefined, overrides: string[] = []): StackConfig {
    const isProject = ["Pulumi.yaml", "Pulumi.yml"].some((file) => existsSync(file));
    if (stack && !isProject) throw new Error("--stack needs a Pulumi project in the working folder");
    const values = isProject ? (fromPulumi(stack) ?? fromFile(stack)) : {};
    for (const override of overrides) {
        const [, key, value] = /^([^=]+)=(.*)$/s.exec(override) ?? [];
        if (!key) throw new Error("--config takes KEY=VALUE");
        values[key] = value;
    }
    return { get: (key) => values[key] };
}

/** Only Pulumi can decrypt secrets. */
function fromPulumi(stack: string | undefined): Values | undefined {
    const args = ["config", "--json", "--show-secrets", "--non-interactive", ...(stack ? [`--stack=${stack}`] : [])];
    const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
    const { status, stdout } = spawnSync("pulumi", args, { encoding: "utf8", env, timeout: 30 * SECOND });
    if (status !== 0) return undefined;
    return mapValues(JSON.parse(stdout) as Record<string, { value?: string }>, ({ value }) => value);
}

function fromFile(stack: string | undefined): Values {
    const stackOf = (file: string) => /^Pulumi\.(.+)\.ya?ml$/.exec(file)?.[1];
    const wanted = stack?.split("/").at(-1);
    const files = readdirSync(".").filter((file) => stackOf(file) && (!wanted || stackOf(file) === wanted));
    if (files.length > 1) throw new Error(`say which stack with --stack: ${files.map(stackOf).join(", ")}`);
    const [file] = files;
    if (!file && stack) throw new Error(`pulumi could not read stack "${stack}", and there is no Pulumi.${stack}.yaml`);
    const [settings] = file ? readYaml(readTextFile(file, "the stack's settings"), file) : [];
    return mapValues(isBag(settings) && isBag(settings.config) ? settings.config : {}, (value, key) => {
        const text = typeof value === "string" ? value : JSON.stringify(value);
        if (typeof value === "string" || !text.includes('"secure":')) return text;
        console.error(
            `${key} is encrypted and is left out: that takes \`pulumi\` on PATH, logged in and with its passphrase`,
        );
        return undefined;
    });
}
