/** ApplyConfiguration, in each mode and generation. */
import { status } from "@grpc/grpc-js";
import { minor, parseConfig, type Config } from "./config";
import { DISK, type SimulatedNode } from "./node";
import { Refusal } from "./protocol";

/** The first Talos minor that knows a kind of document. */
const KINDS = { HostnameConfig: 12, KubeletConfig: 14 };

function validate(node: SimulatedNode, data: Buffer): Config {
    let config: Config;
    try {
        config = parseConfig(data.toString());
    } catch (error) {
        const code = node.stage === "maintenance" && node.minor <= 12 ? status.UNKNOWN : status.INVALID_ARGUMENT;
        throw new Refusal(code, `failed to parse config: ${error.message}`);
    }
    const unknown = config.kinds.find((kind) => KINDS[kind] > node.minor || !kind.endsWith("Config"));
    if (unknown) throw new Refusal(status.INVALID_ARGUMENT, `"${unknown}" "v1alpha1": not registered`);
    if (node.minor >= 11 && minor(config.kubernetes) > node.minor + 23)
        throw new Refusal(status.INVALID_ARGUMENT, `version of Kubernetes ${config.kubernetes} is too new`);
    // An installed node takes the two together, and ignores the arguments.
    if (node.stage === "maintenance" && config.kernelArgs.length > 0 && config.usesUkiCommandLine) {
        const details = "install.extraKernelArgs and install.grubUseUKICmdline can't be used together";
        throw new Refusal(status.INVALID_ARGUMENT, details);
    }
    if (node.minor < 9 && !node.isInstalled && (config.disk ?? DISK) !== DISK)
        throw new Refusal(status.INVALID_ARGUMENT, `specified install disk does not exist: "${config.disk}"`);
    // A refusal that quotes a secret.
    if (config.machine.env?.REFUSE) throw new Refusal(status.INVALID_ARGUMENT, `bad token ${config.machine.token}`);
    return config;
}

export function applyConfiguration(node: SimulatedNode, { data, mode, dryRun, tryModeTimeout }) {
    // Even a dry run, and even of a config that is then refused.
    if (mode !== "TRY") node.tried = undefined;
    const config = validate(node, data);
    const reply = (chosen: string) => [{ messages: [{ mode: chosen, modeDetails: `Applied in mode ${chosen}` }] }];
    if (node.stage === "maintenance") {
        if (!["AUTO", "REBOOT", "TRY"].includes(mode) && node.minor <= 12)
            throw new Refusal(status.UNIMPLEMENTED, `apply configuration --mode='${mode}' is not supported`);
        if (!dryRun) {
            node.writes.push("first config");
            node.firstConfig(config);
        }
        return reply("NO_REBOOT");
    }
    if (mode === "REBOOT" && node.minor >= 14) throw new Refusal(status.UNIMPLEMENTED, "reboot mode is not supported");
    const needsReboot = node.minor < 14 && config.fixed !== node.active.fixed;
    if (needsReboot && (mode === "NO_REBOOT" || mode === "TRY")) {
        const details = `this config change can't be applied in immediate mode\ndiff:\n${config.text}`;
        throw new Refusal(status.INVALID_ARGUMENT, details);
    }
    const chosen = mode !== "AUTO" ? mode : needsReboot ? "REBOOT" : "NO_REBOOT";
    if (dryRun) return reply(chosen);

    node.writes.push(`config ${chosen}`);
    const previous = node.active;
    if (chosen !== "TRY") [node.saved, node.showsSaved] = [config, true];
    if (node.installError) node.firstConfig(config);
    if (chosen === "TRY" || chosen === "NO_REBOOT") node.setActive(config);
    if (chosen === "TRY") {
        const before = (node.tried = { rollsBackTo: node.tried?.rollsBackTo ?? previous });
        const rollBack = () => node.tried === before && node.setActive(before.rollsBackTo);
        node.later(rollBack, (tryModeTimeout?.seconds ?? 60) * 1000);
    }
    if (chosen === "REBOOT") node.reboot();
    return reply(chosen);
}
