import type { Definition, Named } from "../../core/definition";
import { secret } from "../../core/fields";
import { ConfirmedError, messageOf } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import { cleanText, LARGEST_TEXT } from "../../util/text";
import { valuesAt } from "../../util/values";
import * as z from "../../util/zod";
import { generated, generatedInputs, type Generated } from "../first-boot/generated";

function parseJson(text: string): unknown {
    try {
        return JSON.parse(text);
    } catch (error) {
        // The parser's own message may quote the text, which is secret.
        const [, offset] = /at position (\d+)/.exec(messageOf(error)) ?? [];
        const line = offset && text.slice(0, Number(offset)).split("\n").length;
        throw new ConfirmedError(`is not valid JSON${line ? `, at line ${line}` : ""}`);
    }
}

function checkContent(given: string): string {
    const text = cleanText(given);
    if (text.startsWith("#!")) return text;
    if (/^\s*{/.test(text) && valuesAt(parseJson(text), "ignition.version").length > 0) return text;
    if (/^variant:/m.test(text)) throw new ConfirmedError("is Butane. Translate it with ignition.fromButane");
    throw new ConfirmedError(
        'must be Ignition JSON with an ignition.version, or a Combustion script that begins with "#!". ' +
            "Give the text itself, not a path",
    );
}

export const ignitionInputs = z.strictObject({
    ...generatedInputs,
    content: secret(parsedWith(z.string().max(LARGEST_TEXT, "is over 16 MiB"), checkContent)),
});

type Ignition = Generated<Named<typeof ignitionInputs>>;

export const ignition: Definition<Ignition> = {
    token: "libvirt:Ignition",
    noun: "Ignition config",
    inputs: ignitionInputs,
    ...generated<Ignition>({
        bytes: ({ content }) => Buffer.from(content),
        values: ({ content }) => ({ content: content.startsWith("#!") ? content : parseJson(content) }),
        changeWarning: () =>
            "a guest that has booted ignores a new config. To apply it, rebuild the guest's disk with the " +
            "replacementTrigger option",
    }),
};
