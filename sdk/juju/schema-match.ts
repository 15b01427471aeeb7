import type { applicationInputs } from "../../providers/juju/resources/application/shape";
import type { cloudInputs } from "../../providers/juju/resources/cloud";
import type { consumedOfferInputs } from "../../providers/juju/resources/consumed-offer";
import type { credentialInputs } from "../../providers/juju/resources/credential";
import type { integrationInputs } from "../../providers/juju/resources/integration/shape";
import type { machineInputs } from "../../providers/juju/resources/machine";
import type { modelInputs } from "../../providers/juju/resources/model";
import type { modelAccessInputs } from "../../providers/juju/resources/model-access";
import type { offerInputs } from "../../providers/juju/resources/offer";
import type { offerAccessInputs } from "../../providers/juju/resources/offer-access";
import type {
    getApplicationInputs,
    getCharmInputs,
    getModelInputs,
    getOfferInputs,
} from "../../providers/juju/functions";
import type { readyInputs } from "../../providers/juju/resources/ready";
import type { secretInputs } from "../../providers/juju/resources/secret";
import type { secretAccessInputs } from "../../providers/juju/resources/secret-access";
import type { sshKeyInputs } from "../../providers/juju/resources/ssh-key";
import type { userInputs } from "../../providers/juju/resources/user";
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
