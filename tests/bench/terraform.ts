import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { run } from "../support/processes";
import { condaPackages } from "../support/tools/packages";
import { seconds } from "./measure";

/** Terraform and its Kubernetes provider, whose mirror is in `plugins`. */
export const terraformTools = () => condaPackages("terraform=1", "terraform-provider-kubernetes=3.1");

/** An initialised Terraform project whose providers come from a folder. Each command gives its seconds. */
export async function terraformProject(mirror: string, configuration: string) {
    const program = path.join(await terraformTools(), "bin/terraform");
    const folder = scratchFolder("terraform");
    const settings = path.join(folder, "terraformrc");
    writeFileSync(settings, `provider_installation {\n  filesystem_mirror {\n    path = "${mirror}"\n  }\n}\n`);
    writeFileSync(path.join(folder, "main.tf"), configuration);
    const env = { PATH: process.env.PATH, HOME: folder, TF_CLI_CONFIG_FILE: settings, CHECKPOINT_DISABLE: "1" };
    const timed =
        (...args: string[]) =>
        () =>
            seconds(() => run(program, args, { cwd: folder, env }));
    await timed("init")();
    return {
        stateFile: path.join(folder, "terraform.tfstate"),
        apply: timed("apply", "-auto-approve"),
        plan: timed("plan", "-detailed-exitcode"),
        destroy: timed("destroy", "-auto-approve"),
    };
}
