import { Stack } from "../support/engine";
import { ApiServer } from "../support/kubevirt/api-server";
import { configMapsProgram } from "../support/kubevirt/scale";
import { cost, reportRatio } from "./measure";
import { terraformProject, terraformTools } from "./terraform";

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

export async function bench(): Promise<void> {
    const server = await ApiServer.start();
    const terraform = await terraformProject(`${await terraformTools()}/plugins`, configuration(server.kubeconfigFile));
    const stack = await Stack.create({
        program: configMapsProgram(COUNT),
        config: { "kubernetes:kubeconfig": server.kubeconfigFile },
    });
    const rows = [
        ["up", 2.5, terraform.apply, () => cost(stack, "up")],
        ["no-op up --refresh", 1, terraform.plan, () => cost(stack, "up", "--refresh")],
        ["destroy", 4, terraform.destroy, () => cost(stack, "destroy")],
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
