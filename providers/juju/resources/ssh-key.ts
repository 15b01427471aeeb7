import { createHash } from "node:crypto";
import type { Definition } from "../../core/definition";
import { interrupts } from "../../core/harm";
import { settled } from "../../core/verdict";
import { ConfirmedError, messageOf } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { cleanText } from "../../util/text";
import * as z from "../../util/zod";
import { actIn, fixed, inModelInputs, observeIn, placeIn, toModel, type InModel } from "../models/common";
import { modelIntents } from "../models/intents";
import { juju } from "../system";

/** The key's own bytes, which begin with its type. Nothing if the line holds no key. */
function keyIn(line: string): Buffer | undefined {
    const words = line.split(/\s+/);
    return words
        .slice(1)
        .map((word) => Buffer.from(word, "base64"))
        .find((bytes, at) => {
            const type = words[at] ?? "";
            return (
                type !== "" &&
                bytes.length > 4 + type.length &&
                bytes.readUInt32BE() === type.length &&
                bytes.toString("latin1", 4, 4 + type.length) === type
            );
        });
}

/** One line of `authorized_keys`, from the text of a `.pub` file. */
export function parsePublicKey(text: string): string {
    if (text.includes("PRIVATE KEY"))
        throw new ConfirmedError("this is a private key. Give the content of its .pub file");
    const [line, ...more] = cleanText(text)
        .split("\n")
        .map((one) => one.trim())
        .filter((one) => one && !one.startsWith("#"));
    if (line && more.length === 0 && keyIn(line)) return line;
    throw new ConfirmedError('must be one OpenSSH public key, like "ssh-ed25519 AAAA… ana@example"');
}

/** In the form by which Juju 3.6 lists and removes keys. */
const fingerprintOf = (line: string): string =>
    createHash("md5")
        .update(keyIn(line) ?? "")
        .digest("hex")
        .replace(/..(?!$)/g, "$&:");

export const sshKeyInputs = z.strictObject({
    ...inModelInputs,
    publicKey: fixed(parsedWith(z.string(), parsePublicKey)),
});

type Want = z.output<typeof sshKeyInputs> & { fingerprint?: string };

interface SshKeyShape extends InModel {
    want: Want;
    seen: string;
    outputs: { fingerprint: string; publicKey: string };
    notes: { isLast: boolean };
}

const wantedFingerprint = (want: Want) => want.fingerprint ?? fingerprintOf(want.publicKey);

export const sshKey: Definition<SshKeyShape> = {
    token: "juju:SshKey",
    noun: "SSH key",
    system: juju,
    inputs: sshKeyInputs,
    identity: {
        place: (_, { memo, outputs }) => placeIn("key", memo, outputs.fingerprint),
        key: (want) => `${want.model}:${wantedFingerprint(want)}`,
        locate: (id) => ({ model: id.slice(0, id.indexOf(":")), fingerprint: id.slice(id.indexOf(":") + 1) }),
    },
    recovery: { intents: modelIntents },

    observe: (client, want, attempt) =>
        observeIn(client, want, attempt, async (model) => {
            const { user, isJuju4 } = await model.about();
            const entities = { entities: [{ tag: isJuju4 ? `user-${user}` : user }] };
            const { result } = await model.one<{ result?: string[] | null }>("KeyManager.ListKeys", {
                entities,
                mode: true,
            });
            return result?.find((line) => fingerprintOf(line) === wantedFingerprint(want));
        }),
    judge(want, seen) {
        if (seen) return settled();
        return actIn(want, "add the key", async (model) =>
            model.oneOrNone("KeyManager.AddKeys", { user: (await model.about()).user, "ssh-keys": [want.publicKey] }),
        );
    },
    describe: (want, line) => ({ fingerprint: wantedFingerprint(want), publicKey: line }),
    removal: {
        judge(want, line, { notes }) {
            if (notes.isLast) return settled();
            return actIn(
                want,
                "remove the key",
                async (model, attempt) => {
                    const { user, isJuju4 } = await model.about();
                    const params = { user, "ssh-keys": [isJuju4 ? line : fingerprintOf(line)] };
                    await model.oneOrNone("KeyManager.DeleteKeys", params).catch((error: unknown) => {
                        if (/key not found/.test(messageOf(error))) return;
                        if (!/cannot delete all keys/.test(messageOf(error))) throw error;
                        // Failing would block the destroy of the model, which is the only way to be rid of it.
                        attempt.warn("Juju refuses to remove a model's last key, so it stays, and still grants access");
                        attempt.notes.isLast = true;
                    });
                },
                { harm: interrupts("remove the key from the model's machines") },
            );
        },
    },

    sdk: {
        outputs: { fingerprint: "in id", publicKey: "plain" },
        references: { model: toModel },
        sample: ({ publicKey = "" }) => publicKey,
    },
};
