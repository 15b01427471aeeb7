import type { Catalog } from "../core/catalog";
import { getApplication, getCharm, getModel, getOffer } from "./functions";
import { action } from "./resources/action";
import { application } from "./resources/application";
import { cloud } from "./resources/cloud";
import { consumedOffer } from "./resources/consumed-offer";
import { credential } from "./resources/credential";
import { integration } from "./resources/integration";
import { machine } from "./resources/machine";
import { model } from "./resources/model";
import { modelAccess } from "./resources/model-access";
import { offer } from "./resources/offer";
import { offerAccess } from "./resources/offer-access";
import { ready } from "./resources/ready";
import { secret } from "./resources/secret";
import { secretAccess } from "./resources/secret-access";
import { space } from "./resources/space";
import { sshKey } from "./resources/ssh-key";
import { storagePool } from "./resources/storage-pool";
import { user } from "./resources/user";
import { juju } from "./system";

export const catalog: Catalog = {
    system: juju,
    definitions: [
        action,
        application,
        cloud,
        consumedOffer,
        credential,
        integration,
        machine,
        model,
        modelAccess,
        offer,
        offerAccess,
        ready,
        secret,
        secretAccess,
        space,
        sshKey,
        storagePool,
        user,
    ],
    queries: [getApplication, getCharm, getModel, getOffer],
};
