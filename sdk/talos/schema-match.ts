/** Holds each documented `Args` to its schema. */
import type { configInputs } from "../../providers/talos/config/generate";
import type { talosconfigInputs } from "../../providers/talos/config/talosconfig";
import type { disksInputs, extensionsInputs, healthInputs, versionsInputs } from "../../providers/talos/functions";
import type { imageInputs } from "../../providers/talos/image/urls";
import type { bootstrap, bootstrapInputs } from "../../providers/talos/resources/bootstrap";
import type { kubeconfig, kubeconfigInputs } from "../../providers/talos/resources/kubeconfig";
import type { machineConfig } from "../../providers/talos/resources/machine-config";
import type { machineConfigInputs } from "../../providers/talos/resources/machine-config/shape";
import type { schematic, schematicInputs } from "../../providers/talos/resources/schematic";
import type { secrets, secretsInputs } from "../../providers/talos/resources/secrets";
import type { Mismatch, None, OutputMismatch } from "../core/schema-match";
import type * as talos from "./index";

/** @internal */
export type Checked = [
    None<Mismatch<talos.SecretsArgs, typeof secretsInputs>>,
    None<Mismatch<talos.MachineConfigArgs, typeof machineConfigInputs>>,
    None<Mismatch<talos.BootstrapArgs, typeof bootstrapInputs>>,
    None<Mismatch<talos.KubeconfigArgs, typeof kubeconfigInputs>>,
    None<Mismatch<talos.SchematicArgs, typeof schematicInputs>>,
    None<Mismatch<talos.GenerateConfigArgs, typeof configInputs, "schematic">>,
    None<Mismatch<talos.GenerateTalosconfigArgs, typeof talosconfigInputs>>,
    None<Mismatch<talos.ImageUrlsArgs, typeof imageInputs, "schematic">>,
    None<Mismatch<talos.GetDisksArgs, typeof disksInputs>>,
    None<Mismatch<talos.GetHealthArgs, typeof healthInputs>>,
    None<Mismatch<talos.GetVersionsArgs, typeof versionsInputs>>,
    None<Mismatch<talos.GetExtensionsArgs, typeof extensionsInputs>>,
    None<OutputMismatch<talos.Secrets, typeof secrets>>,
    None<OutputMismatch<talos.MachineConfig, typeof machineConfig, "node">>,
    None<OutputMismatch<talos.Bootstrap, typeof bootstrap, "node">>,
    None<OutputMismatch<talos.Kubeconfig, typeof kubeconfig>>,
    None<OutputMismatch<talos.Schematic, typeof schematic>>,
];
