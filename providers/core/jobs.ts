/** The job for each of Pulumi's operations. */
import { shapeOf } from "../util/schema";
import type { Bag } from "../util/values";
import type { Definition } from "./definition";
import type { Deployment } from "./deployment";
import { Job } from "./job";
import { drawName, wantOf } from "./naming";
import type { Placement } from "./placement";
import type { State } from "./state";

export function jobsOf(definition: Definition, deployment: Deployment) {
    const { identity, token } = definition;
    const { roster } = deployment;
    const wantIn = ({ declared, outputs }: State) => wantOf(definition, declared, outputs.name);

    /** The inputs that the id of an `import` option holds, for where the program leaves them out. */
    function importedBy(id: string): Bag {
        const isInput = ([key]: [string, unknown]) => key in (shapeOf(definition.inputs) ?? {});
        return Object.fromEntries(Object.entries({ ...identity.locate(id), adopt: "exact" }).filter(isInput));
    }

    return {
        create(given: Bag, placement: Placement): Job {
            const { imports } = roster.occasions.get(placement.address) ?? {};
            const isReplacement = roster.replaced.has(placement.address);
            const isImport = imports !== undefined && !isReplacement;
            const declared = isImport ? { ...importedBy(imports), ...given } : given;
            const located = isImport ? (identity.locate(imports) as Bag).name : undefined;
            const name = located ?? (identity.naming && drawName(identity.naming, placement.logicalName));
            const job = new Job(definition, deployment, "create", wantOf(definition, declared, name), placement);
            // `--replace` shows only as a delete that came first.
            const wasDeleted = () => roster.deleted.has(`${token} ${job.key}`);
            job.mustMatch = (isImport || declared.adopt === "exact") && !isReplacement && !wasDeleted();
            return Object.assign(job, { declared });
        },

        update(declared: Bag, placement: Placement, before: State): Job {
            const want = wantOf(definition, declared, before.outputs.name);
            return Object.assign(new Job(definition, deployment, "update", want, placement, before), { declared });
        },

        refresh: (state: State): Job => new Job(definition, deployment, "refresh", wantIn(state), state.entry, state),

        delete: (state: State): Job => new Job(definition, deployment, "delete", wantIn(state), state.entry, state),
    };
}
