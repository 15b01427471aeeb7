import type {
    getApplicationInputs,
    getCharmInputs,
    getModelInputs,
    getOfferInputs,
} from "../../providers/juju/functions";
import type { action } from "../../providers/juju/resources/action";
import type { actionInputs } from "../../providers/juju/resources/action/shape";
import type { application } from "../../providers/juju/resources/application";
import type { applicationInputs } from "../../providers/juju/resources/application/shape";
import type { cloud, cloudInputs } from "../../providers/juju/resources/cloud";
import type { consumedOffer, consumedOfferInputs } from "../../providers/juju/resources/consumed-offer";
import type { credential, credentialInputs } from "../../providers/juju/resources/credential";
import type { integration } from "../../providers/juju/resources/integration";
import type { integrationInputs } from "../../providers/juju/resources/integration/shape";
import type { machine, machineInputs } from "../../providers/juju/resources/machine";
import type { model, modelInputs } from "../../providers/juju/resources/model";
import type { modelAccess, modelAccessInputs } from "../../providers/juju/resources/model-access";
import type { offer, offerInputs } from "../../providers/juju/resources/offer";
import type { offerAccess, offerAccessInputs } from "../../providers/juju/resources/offer-access";
import type { ready, readyInputs } from "../../providers/juju/resources/ready";
import type { secret, secretInputs } from "../../providers/juju/resources/secret";
import type { secretAccess, secretAccessInputs } from "../../providers/juju/resources/secret-access";
import type { space, spaceInputs } from "../../providers/juju/resources/space";
import type { sshKey, sshKeyInputs } from "../../providers/juju/resources/ssh-key";
import type { storagePool, storagePoolInputs } from "../../providers/juju/resources/storage-pool";
import type { user, userInputs } from "../../providers/juju/resources/user";
import type { Mismatch, None, OutputMismatch } from "../core/schema-match";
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
    None<Mismatch<juju.ActionArgs, typeof actionInputs>>,
    None<Mismatch<juju.SpaceArgs, typeof spaceInputs>>,
    None<Mismatch<juju.StoragePoolArgs, typeof storagePoolInputs>>,
    None<Mismatch<juju.GetModelArgs, typeof getModelInputs>>,
    None<Mismatch<juju.GetApplicationArgs, typeof getApplicationInputs>>,
    None<Mismatch<juju.GetOfferArgs, typeof getOfferInputs>>,
    None<Mismatch<juju.GetCharmArgs, typeof getCharmInputs>>,
    None<OutputMismatch<juju.Action, typeof action>>,
    None<OutputMismatch<juju.Application, typeof application>>,
    None<OutputMismatch<juju.Cloud, typeof cloud>>,
    None<OutputMismatch<juju.ConsumedOffer, typeof consumedOffer>>,
    None<OutputMismatch<juju.Credential, typeof credential>>,
    None<OutputMismatch<juju.Integration, typeof integration>>,
    None<OutputMismatch<juju.Machine, typeof machine>>,
    None<OutputMismatch<juju.Model, typeof model>>,
    None<OutputMismatch<juju.ModelAccess, typeof modelAccess>>,
    None<OutputMismatch<juju.Offer, typeof offer>>,
    None<OutputMismatch<juju.OfferAccess, typeof offerAccess>>,
    None<OutputMismatch<juju.Ready, typeof ready>>,
    None<OutputMismatch<juju.Secret, typeof secret>>,
    None<OutputMismatch<juju.SecretAccess, typeof secretAccess>>,
    None<OutputMismatch<juju.Space, typeof space>>,
    None<OutputMismatch<juju.SshKey, typeof sshKey>>,
    None<OutputMismatch<juju.StoragePool, typeof storagePool>>,
    None<OutputMismatch<juju.User, typeof user>>,
];
