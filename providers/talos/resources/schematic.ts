import { isDeepStrictEqual } from "node:util";
import type { Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { adopt, field, type Comparison } from "../../core/fields";
import { act, settled } from "../../core/verdict";
import * as z from "../../util/zod";
import { factory, type Factory } from "../image/factory";
import { customization, factoryUrl, idOfSchematic, overlay, PUBLIC_FACTORY, schematicText } from "../image/schematic";

const compareContents: Comparison<Parameters<typeof idOfSchematic>[0]> = (before, after) => {
    const contents = ({ customization, overlay }: typeof before) => ({ customization, overlay });
    const [was, is] = [contents(before), contents(after)];
    return isDeepStrictEqual(was, is) || idOfSchematic(was) === idOfSchematic(is) ? "none" : "replace";
};

/** A schematic is nothing but its content, so it is as much ours as anyone's, and a factory never deletes one. */
export const schematicInputs = z.strictObject({
    customization: field(customization, { onChange: "replace", compare: compareContents }).optional(),
    overlay: field(overlay, { onChange: "replace" }).optional(),
    factoryUrl: field(factoryUrl, { onChange: "replace" }).default(PUBLIC_FACTORY),
    adopt: field(adopt, { onChange: "none" }),
});

type Want = z.output<typeof schematicInputs> & { schematicId?: string };

interface SchematicShape extends Shape {
    want: Want;
    /** The id under which the factory has it. */
    seen: string;
    outputs: { schematicId: string; factoryUrl: string };
    client: Factory;
    notes: { registered: string };
}

export const schematic: Definition<SchematicShape> = {
    token: "talos:Schematic",
    noun: "schematic",
    system: factory,
    inputs: schematicInputs,

    identity: {
        exclusive: false,
        key: (want) => want.schematicId ?? idOfSchematic(want),
        // The factory's id is the authority: one that adds an owner hashes another text than ours.
        id: (_, id) => id,
        locate: (schematicId) => ({ schematicId }),
    },

    async observe(client, want, { notes, before }) {
        const given = notes.registered ?? before?.outputs.schematicId ?? want.schematicId;
        const id = given ?? idOfSchematic(want);
        return ((await client.has(id)) ?? given !== undefined) ? id : undefined;
    },
    judge(want, id) {
        if (id !== undefined) return settled();
        return act(
            "register it",
            async (client, { notes }) => (notes.registered = await client.register(schematicText(want))),
        );
    },
    async foresee(client, want, id, { verdict }) {
        const isThere = verdict ? id !== undefined : await client.has(idOfSchematic(want));
        return isThere ? {} : { effects: [`be registered with ${want.factoryUrl}`] };
    },
    describe: ({ factoryUrl }, schematicId) => ({ schematicId, factoryUrl }),

    sdk: {
        outputs: { schematicId: "in id", factoryUrl: "plain" },
        sample: (want) => want.schematicId ?? idOfSchematic(want),
    },
};
