import type { applicationInputs } from "../../providers/juju/application/shape";
import type { cloudInputs } from "../../providers/juju/cloud";
import type { consumedOfferInputs } from "../../providers/juju/consumed-offer";
import type { credentialInputs } from "../../providers/juju/credential";
import type { integrationInputs } from "../../providers/juju/integration/shape";
import type { machineInputs } from "../../providers/juju/machine";
import type { modelInputs } from "../../providers/juju/model";
import type { modelAccessInputs } from "../../providers/juju/model-access";
import type { offerInputs } from "../../providers/juju/offer";
import type { offerAccessInputs } from "../../providers/juju/offer-access";
import type {
    getApplicationInputs,
    getCharmInputs,
    getModelInputs,
    getOfferInputs,
} from "../../providers/juju/queries";
import type { readyInputs } from "../../providers/juju/ready";
import type { secretInputs } from "../../providers/juju/secret";
import type { secretAccessInputs } from "../../providers/juju/secret-access";
import type { sshKeyInputs } from "../../providers/juju/ssh-key";
import type { userInputs } from "../../providers/juju/user";
import type { Mismatch, None } from "../core/schema-match";
import type * as juju from ".";

/** @internal */
export type Matches = [
    None<Mismatch<juju.ModelArgs, typeof modelInputs>>,
    None<Mismatch<juju.ApplicationArgs, typeof applicationInputs>>,
    None<Mismatch<juju.ReadyArgs, typeof readyInputs>>,
    None<Mismatch<juju.OfferArgs, typeof offerInputs>>,
    None<Mismatch<juju.OfferAccessArgs, typeof offerAccessInputs>>,
    None<Mismatch<juju.ConsumedOfferArgs, typeof consumedOfferInputs>>,
    None<Mismatch<juju.IntegrationArgs, typeof integrationInputs>>,
    None<Mismatch<juju.UserArgs, typeof userInputs>>,
    None<Mismatch<juju.ModelAccessArgs, typeof modelAccessInputs>>,
    None<Mismatch<juju.SecretArgs, typeof secretInputs>>,
    None<Mismatch<juju.SecretAccessArgs, typeof secretAccessInputs>>,
    None<Mismatch<juju.MachineArgs, typeof machineInputs>>,
    None<Mismatch<juju.SshKeyArgs, typeof sshKeyInputs>>,
    None<Mismatch<juju.CloudArgs, typeof cloudInputs>>,
    None<Mismatch<juju.CredentialArgs, typeof credentialInputs>>,
    None<Mismatch<juju.GetModelArgs, typeof getModelInputs>>,
    None<Mismatch<juju.GetApplicationArgs, typeof getApplicationInputs>>,
    None<Mismatch<juju.GetOfferArgs, typeof getOfferInputs>>,
    None<Mismatch<juju.GetCharmArgs, typeof getCharmInputs>>,
];
