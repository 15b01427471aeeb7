import type { Shape } from "../../core/attempt";
import type { Definition, Observe } from "../../core/definition";
import { ConfirmedError, messageOf } from "../../util/errors";
import * as z from "../../util/zod";
import { foreseeAccess, moveAccess, type Modify } from "../accounts/access-levels";
import { absentUnlessHidden } from "../accounts/users";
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
    memo: {
        /** As Juju spells it. */
        url: string;
        /** Juju 4 never lists everyone's access, so this is what it last accepted for the offer with this UUID. */
        hidden: { offer: string; access: string };
    };
}

const EVERYONE = "everyone@external";

const isHidden = async ({ offering }: Controller, { user }: Want) =>
    user === EVERYONE && (await offering.about()).isJuju4;

/** @param to The level that the change leads to. */
function modify(want: Want, to: string): Modify<OfferAccessShape> {
    return async ({ offering }, change, { memo }) => {
        const changes = [
            { ...change, "user-tag": `user-${want.user}`, "offer-url": await offering.localUrl(want.offer) },
        ];
        const sending = offering.one("ApplicationOffers.ModifyOfferAccess", { changes });
        await sending.catch((error: unknown) => {
            if (!memo.hidden || !/access or greater/.test(messageOf(error))) throw error;
        });
        if (memo.hidden) memo.hidden = { ...memo.hidden, access: to };
    };
}

/** Juju lets everyone read each new offer. That is nobody's grant, and it is what a delete goes back to. */
const isDefault = ({ user }: Want, access: string) => user === EVERYONE && access === "read";

/** @param assumed The level of a hidden grant of which state knows nothing. */
function observeAssuming(assumed: (want: Want) => string): Observe<OfferAccessShape> {
    return async (client, want, { memo }) => {
        const { offering } = client;
        const offer = await offering.offer(want.offer);
        if (!offer) return undefined;
        memo.url = offer["offer-url"];
        if (!(await offering.seesAllOf(offer)))
            throw new ConfirmedError(
                "only an admin of the offer, and on Juju 4 of its model, can see who has access to it",
            );
        const listed = offer.users?.find(({ user }) => user.toLowerCase() === want.user.toLowerCase())?.access;
        // What was set on an earlier offer of this name has gone with it.
        if (memo.hidden?.offer !== offer["offer-uuid"]) delete memo.hidden;
        const isKnown = listed !== undefined || !(await isHidden(client, want));
        const access = isKnown
            ? listed
            : (memo.hidden ??= { offer: offer["offer-uuid"], access: assumed(want) }).access;
        if (access === undefined) return absentUnlessHidden(offering, want.user);
        return isDefault(want, access) && (want.access ?? access) !== access ? undefined : { access };
    };
}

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

    observe: observeAssuming(() => "read"),
    judge: (want, seen) => moveAccess(LEVELS, seen?.access, want.access, modify(want, want.access)),
    drift: (want, { access }) => (access === want.access ? {} : { access }),
    foresee: foreseeAccess,
    describe: ({ offer, user }, { access }) => ({ offer, user, access }),
    removal: {
        observe: observeAssuming(({ access }) => access),
        judge: (want, seen) =>
            moveAccess(LEVELS, seen.access, want.user === EVERYONE ? "read" : undefined, modify(want, "read")),
    },

    sdk: {
        outputs: { offer: "plain", user: "plain", access: "plain" },
        references: { offer: toOffer, user: toUser },
        sample: ({ access = "read" }) => ({ access }),
    },
};
