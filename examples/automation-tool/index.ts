// Makes a short-lived guest, prints its address, runs a command, checks for drift and tears everything down.
//
//   npx tsx index.ts --image IMAGE [--uri URI] [--pool-path DIR] [--type qemu] [-- COMMAND ...]
//
// The command finds the guest in GUEST_ADDRESS and GUEST_NAME. Exit code: 0, 1 on a failure, 2 if drift was found.
import { LocalWorkspace, type EngineEvent } from "@pulumi/pulumi/automation";
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { guest } from "./guest";

const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
        image: { type: "string" },
        uri: { type: "string", default: "qemu:///system" },
        "pool-path": { type: "string", default: "/var/tmp/short-lived" },
        type: { type: "string", default: "kvm" },
        kernel: { type: "string" },
        initrd: { type: "string" },
    },
});

function showProgress({ resOutputsEvent, diagnosticEvent }: EngineEvent): void {
    const step = resOutputsEvent?.metadata;
    if (step?.type.startsWith("pulumi-nodejs")) console.log(`${step.op} ${step.type.split("/")[1]}: confirmed`);
    // Long waits and uploads report here. Debug lines hold raw values, secret ones too.
    if (diagnosticEvent && String(diagnosticEvent.severity) !== "debug") console.log(diagnosticEvent.message.trim());
}

async function main(): Promise<number> {
    const { image, uri, kernel, initrd, "pool-path": poolPath } = values;
    if (!image) throw new Error("--image is required");
    const type = values.type === "qemu" ? "qemu" : "kvm";
    const program = async () => guest({ image, poolPath, type, kernel, initrd });
    const stack = await LocalWorkspace.createOrSelectStack({ projectName: "short-lived", stackName: "guest", program });
    await stack.setConfig("libvirt:uri", { value: uri });
    const watching = { onEvent: showProgress, color: "never" } as const;

    try {
        const { outputs } = await stack.up(watching);
        const env = { ...process.env, GUEST_ADDRESS: outputs.address.value, GUEST_NAME: outputs.name.value };
        console.log(`address: ${env.GUEST_ADDRESS}`);
        if (positionals.length > 0) execFileSync(positionals[0], positionals.slice(1), { env, stdio: "inherit" });

        const { same: _same, ...changes } = (await stack.preview({ refresh: true })).changeSummary;
        const drifted = Object.values(changes).some((count) => count > 0);
        console.log(drifted ? `drift: ${JSON.stringify(changes)}` : "no drift");
        return drifted ? 2 : 0;
    } finally {
        await stack.destroy({ ...watching, remove: true });
    }
}

main().then(
    (code) => (process.exitCode = code),
    (error) => {
        console.error(error.message);
        process.exitCode = 1;
    },
);
