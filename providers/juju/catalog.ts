import type { Catalog } from "../core/system";
import { application } from "./application";
import { cloud } from "./cloud";
import { consumedOffer } from "./consumed-offer";
import { credential } from "./credential";
import { integration } from "./integration";
import { machine } from "./machine";
import { model } from "./model";
import { modelAccess } from "./model-access";
import { offer } from "./offer";
import { offerAccess } from "./offer-access";
import { getApplication, getCharm, getModel, getOffer } from "./queries";
import { ready } from "./ready";
import { secret } from "./secret";
import { secretAccess } from "./secret-access";
import { sshKey } from "./ssh-key";
import { juju } from "./system";
import { user } from "./user";

export const catalog: Catalog = {
    system: juju,
    definitions: [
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
        sshKey,
        user,
    ],
    queries: [getApplication, getCharm, getModel, getOffer],
};
