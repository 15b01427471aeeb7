import { isDeepStrictEqual } from "node:util";
import type { Shape } from "../../core/attempt";
import type { Definition } from "../../core/definition";
import { adopt, allowDataLoss, field, type Comparison, type Stored } from "../../core/fields";
import { ruleOf } from "../../core/rule";
import { act, settled } from "../../core/verdict";
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { stableHex } from "../../util/stable";
import * as z from "../../util/zod";
import { writeDocuments } from "../config/documents";
import { contract, kubernetesVersion, resolveVersions, talosVersion } from "../config/versions";
import { readBundle } from "../pki/bundle";
import { generateBundle, sampleBundle } from "../pki/generate";
import { talos, type TalosClient } from "../system";

const bundleText = parsedWith(z.string(), (text) => (readBundle(text), text));

const compareBundles: Comparison<{ bundle?: string }, Stored<{ bundle: string }>> = (_, { bundle }, { outputs }) => {
    if (bundle === undefined || outputs.bundle === undefined) return "none";
    return isDeepStrictEqual(readBundle(bundle), readBundle(outputs.bundle)) ? "none" : "discard";
};

export const secretsInputs = z.strictObject({
    // No diff, so that the bundle stays known in the preview of an upgrade and the new configs are checked there.
    talosVersion: field(talosVersion, { onChange: "none" }),
    contract: contract.optional(),
    kubernetesVersion: kubernetesVersion.optional(),
    bundle: field(bundleText, { onChange: "discard", compare: compareBundles, secret: true }).optional(),
    allowDataLoss,
    adopt: field(adopt, { onChange: "none" }),
});

interface SecretsShape extends Shape {
    want: z.output<typeof secretsInputs>;
    /** The text of the bundle. */
    seen: string;
    outputs: { bundle: string; contract: string; kubernetesVersion: string };
    client: TalosClient;
    notes: { generated: string };
}

/** Lives in state alone. */
export const secrets: Definition<SecretsShape> = {
    token: "talos:Secrets",
    noun: "secrets bundle",
    system: talos,
    inputs: secretsInputs,
    rules: [
        ruleOf("talosVersion", ({ talosVersion, contract, kubernetesVersion }) => {
            resolveVersions({ talosVersion, contract, kubernetesVersion });
        }),
    ],

    identity: {
        exclusive: false,
        key: () => "secrets.yaml",
        id: (_, bundle) => stableHex(readBundle(bundle).certs.os.crt, 16),
        locate: () => ({}),
    },

    observe: (_, want, { before, notes }) => Promise.resolve(before?.outputs.bundle ?? want.bundle ?? notes.generated),
    judge(want, bundle) {
        if (bundle !== undefined) return settled();
        return act("generate the secrets", async (_, { notes }) => {
            notes.generated = writeDocuments([await generateBundle(resolveVersions(want).contract)]);
        });
    },
    describe(want, bundle, { before }) {
        // `get` has no required arguments.
        if (!want.talosVersion) throw new ConfirmedError("give talosVersion, which the bundle does not hold");
        const contract = want.contract ?? before?.outputs.contract;
        const kubernetesVersion = want.kubernetesVersion ?? before?.outputs.kubernetesVersion;
        const versions = contract && kubernetesVersion ? { contract, kubernetesVersion } : resolveVersions(want);
        return { bundle, contract: versions.contract, kubernetesVersion: versions.kubernetesVersion };
    },

    sdk: {
        outputs: { bundle: "secret", contract: "plain", kubernetesVersion: "plain" },
        sample: (want) => want.bundle ?? writeDocuments([sampleBundle()]),
    },
};
