import type { Definition, Shape } from "../../core/definition";
import { field } from "../../core/fields";
import { act, settled } from "../../core/verdict";
import * as z from "../../util/zod";
import { factory, type Factory } from "../image/factory";
import { customization, factoryUrl, idOfSchematic, overlay, PUBLIC_FACTORY, schematicText } from "../image/schematic";

export const schematicInputs = z.strictObject({
    customization: field(customization, { onChange: "replace" }).optional(),
    overlay: field(overlay, { onChange: "replace" }).optional(),
    factoryUrl: field(factoryUrl, { onChange: "replace" }).default(PUBLIC_FACTORY),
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

const sameContent = (a: Want, b: Want) =>
    idOfSchematic({ customization: a.customization, overlay: a.overlay }) ===
    idOfSchematic({ customization: b.customization, overlay: b.overlay });

export const schematic: Definition<SchematicShape> = {
    token: "talos:Schematic",
    noun: "schematic",
    system: factory,
    inputs: schematicInputs,
    changes: { customization: (before, after) => (sameContent(before, after) ? "none" : "replace") },
    outputs: { schematicId: "plain", factoryUrl: "plain" },
    outputsInId: ["schematicId"],
    exclusive: false,

    key: (want) => want.schematicId ?? idOfSchematic(want),
    // The factory's id is the authority: one that adds an owner hashes another text than ours.
    id: (_, id) => id,
    locate: (schematicId) => ({ schematicId }),
    // It is nothing but its content, so it is as much ours as anyone's, and a factory never deletes one.
    ownership: () => "ours",
    leftOnDelete: () => true,

    async observe(client, want, { notes, before }) {
        const given = notes.registered ?? before?.outputs.schematicId ?? want.schematicId;
        const id = given ?? idOfSchematic(want);
        return ((await client.has(id)) ?? given !== undefined) ? id : undefined;
    },

    judge(want, id, { notes }) {
        if (id !== undefined) return settled();
        return act("register it", async (client) => (notes.registered = await client.register(schematicText(want))));
    },

    judgeRemoval: () => settled(),
    drift: () => ({}),
    describe: ({ factoryUrl }, schematicId) => ({ schematicId, factoryUrl }),
    sample: (want) => want.schematicId ?? idOfSchematic(want),
};
