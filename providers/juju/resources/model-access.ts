import type { Definition } from "../../core/definition";
import { ConfirmedError } from "../../util/errors";
import * as z from "../../util/zod";
import { foreseeAccess, moveAccess, type Modify } from "../accounts/access-levels";
import { absentUnlessHidden } from "../accounts/users";
import { fixed, idParts, inModelInputs, observeIn, placeIn, toModel, toUser, type InModel } from "../models/common";
import { modelIntents } from "../models/intents";
import { userName } from "../notation/names";
import { juju } from "../system";

const LEVELS = ["read", "write", "admin"] as const;

export const modelAccessInputs = z.strictObject({ ...inModelInputs, user: fixed(userName), access: z.enum(LEVELS) });

type Want = z.output<typeof modelAccessInputs>;

interface ModelAccessShape extends InModel {
    want: Want;
    seen: { access: string };
    outputs: { user: string; access: string };
}

function modify({ model, user }: Want): Modify {
    return async (client, change) => {
        const changes = [
            { ...change, "user-tag": `user-${user}`, "model-tag": `model-${(await client.model(model)).uuid}` },
        ];
        await client.one("ModelManager.ModifyModelAccess", { changes });
    };
}

export const modelAccess: Definition<ModelAccessShape> = {
    token: "juju:ModelAccess",
    noun: "model access",
    system: juju,
    inputs: modelAccessInputs,
    identity: {
        place: ({ user }, { memo }) => placeIn("model access", memo, user.toLowerCase()),
        key: ({ model, user }) => `${model}:${user}`,
        locate: (id) => idParts(id, "model", "user"),
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async ({ uuid }) => {
            const { users } = await client.modelInfo(uuid);
            const me = await client.about();
            const grantOf = (name: string) => users?.find(({ user }) => user.toLowerCase() === name.toLowerCase());
            // Others are shown only themselves, which proves nothing.
            if (!grantOf(want.user) && !me.isSuperuser && grantOf(me.user)?.access !== "admin")
                throw new ConfirmedError("only an admin of the model can see who has access to it");
            return grantOf(want.user) ?? absentUnlessHidden(client, want.user);
        }),
    judge: (want, seen) => moveAccess(LEVELS, seen?.access, want.access, modify(want)),
    drift: (want, { access }) => (access === want.access ? {} : { access }),
    foresee: foreseeAccess,
    describe: ({ user }, { access }) => ({ user, access }),
    removal: { judge: (want, seen) => moveAccess(LEVELS, seen.access, undefined, modify(want)) },

    sdk: {
        outputs: { user: "plain", access: "plain" },
        references: { model: toModel, user: toUser },
        sample: ({ access = "read" }) => ({ access }),
    },
};
