import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { Stack } from "../support/engine";
import { ApiServer } from "../support/kubevirt/api-server";
import { configMapsProgram } from "../support/kubevirt/scale";
import { run } from "../support/processes";
import { condaPackages } from "../support/tools/packages";
import { cost, reportRatio, seconds } from "./measure";

const COUNT = 50;

const configuration = (kubeconfig: string) => `
provider "kubernetes" {
  config_path = "${kubeconfig}"
}

resource "kubernetes_manifest" "all" {
  count = ${COUNT}
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "theirs-\${count.index}", namespace = "default" }
    data       = { at = tostring(count.index) }
  }
}
`;

async function terraformOn({ kubeconfigFile }: ApiServer) {
    const prefix = await condaPackages("terraform=1", "terraform-provider-kubernetes=3.1");
    const folder = scratchFolder("terraform");
    const settings = path.join(folder, "terraformrc");
    writeFileSync(settings, `provider_installation {\n  filesystem_mirror {\n    path = "${prefix}/plugins"\n  }\n}\n`);
    writeFileSync(path.join(folder, "main.tf"), configuration(kubeconfigFile));
    const env = { PATH: process.env.PATH, HOME: folder, TF_CLI_CONFIG_FILE: settings, CHECKPOINT_DISABLE: "1" };
    const terraform = (...args: string[]) =>
        seconds(() => run(path.join(prefix, "bin/terraform"), args, { cwd: folder, env }));
    await terraform("init");
    return terraform;
}

export async function bench(): Promise<void> {
    const server = await ApiServer.start();
    const terraform = await terraformOn(server);
    const stack = await Stack.create({
        program: configMapsProgram(COUNT),
        config: { "kubernetes:kubeconfig": server.kubeconfigFile },
    });
    const rows = [
        ["up", 2.5, () => terraform("apply", "-auto-approve"), () => cost(stack, "up")],
        ["no-op up --refresh", 1, () => terraform("plan", "-detailed-exitcode"), () => cost(stack, "up", "--refresh")],
        ["destroy", 4, () => terraform("destroy", "-auto-approve"), () => cost(stack, "destroy")],
    ] as const;
    for (const [what, atLeast, theirs, ours] of rows) {
        reportRatio(
            `${COUNT} ConfigMaps, ${what}: kubernetes_manifest's time to ours`,
            await theirs(),
            (await ours()).seconds,
            { atLeast },
        );
    }
}
