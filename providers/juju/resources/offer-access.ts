import type { Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import { foreseeAccess, moveAccess, type Modify } from "../accounts/access-levels";
import type { Controller } from "../client/controller";
import { commonInputs, fixed, toOffer, toUser } from "../models/common";
import { intentsIn } from "../models/intents";
import { withoutController } from "../models/saas";
import { offerUrl, parseOfferUrl, userName } from "../notation/names";
import { juju } from "../system";

const LEVELS = ["read", "consume", "admin"] as const;

export const offerAccessInputs = z.strictObject({
    ...commonInputs,
    offer: fixed(offerUrl),
    user: fixed(userName),
    access: z.enum(LEVELS),
});

type Want = z.output<typeof offerAccessInputs>;

interface OfferAccessShape extends Shape {
    want: Want;
    seen: { access: string };
    outputs: { offer: string; user: string; access: string };
    client: Controller;
    /** As Juju spells it. */
    memo: { url: string };
}

const EVERYONE = "everyone@external";

function modify({ offer, user }: Want): Modify {
    return async (client, change) => {
        const changes = [{ ...change, "user-tag": `user-${user}`, "offer-url": await client.offering.localUrl(offer) }];
        await client.offering.one("ApplicationOffers.ModifyOfferAccess", { changes });
    };
}

/** Juju lets everyone read each new offer. That is nobody's grant, and it is what a delete goes back to. */
const isDefault = ({ user }: Want, access: string) => user === EVERYONE && access === "read";

export const offerAccess: Definition<OfferAccessShape> = {
    token: "juju:OfferAccess",
    noun: "offer access",
    system: juju,
    inputs: offerAccessInputs,
    identity: {
        place: ({ offer, user }, { memo }) =>
            `offer access ${memo.url ?? withoutController(offer)} ${user.toLowerCase()}`,
        key: ({ offer, user }) => `${offer}:${user}`,
        locate: (id) => ({ offer: id.slice(0, id.lastIndexOf(":")), user: id.slice(id.lastIndexOf(":") + 1) }),
        ownership: (want, seen) => (isDefault(want, seen.access) ? "ours" : undefined),
    },
    recovery: { intents: intentsIn((want) => parseOfferUrl(want.offer).model) },

    async observe({ offering }, want, { memo }) {
        const offer = await offering.offer(want.offer);
        if (offer) memo.url = offer["offer-url"];
        if (offer && !(await offering.administers(offer)))
            throw new ConfirmedError("only an admin of the offer can see who has access to it");
        const access = offer?.users?.find(({ user }) => user.toLowerCase() === want.user.toLowerCase())?.access;
        if (access === undefined) return undefined;
        return isDefault(want, access) && (want.access ?? access) !== access ? undefined : { access };
    },
    judge: (want, seen) => moveAccess(LEVELS, seen?.access, want.access, modify(want)),
    drift: (want, { access }) => (access === want.access ? {} : { access }),
    foresee: foreseeAccess,
    describe: ({ offer, user }, { access }) => ({ offer, user, access }),
    removal: {
        judge: (want, seen) =>
            moveAccess(LEVELS, seen.access, want.user === EVERYONE ? "read" : undefined, modify(want)),
    },

    sdk: {
        outputs: { offer: "plain", user: "plain", access: "plain" },
        references: { offer: toOffer, user: toUser },
        sample: ({ access = "read" }) => ({ access }),
    },
};
