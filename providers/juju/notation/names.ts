/** Juju's names and URLs. */
import { ConfirmedError } from "../../util/errors";
import { parsedWith } from "../../util/schema";
import * as z from "../../util/zod";

const LONGEST_NAME = 255;

const matching = (pattern: RegExp, rule: string) => z.string().max(LONGEST_NAME, { abort: true }).regex(pattern, rule);

const APPLICATION = /^[a-z][a-z\d]*(-\d*[a-z][a-z\d]*)*$/;

export const applicationName = matching(
    APPLICATION,
    "must be lower-case letters, digits and hyphens, begin with a letter, and have a letter after each hyphen",
);
export const modelName = matching(/^[a-z\d][a-z\d-]*$/, "must be lower-case letters, digits and hyphens");
export const endpointName = matching(/^[a-z][a-z\d_-]*$/, 'must be the name of an endpoint, like "database"');
export const userName = matching(/^[a-z\d][a-z\d.+-]*(@[a-z\d][a-z\d.+-]*)?$/i, 'must be like "ana" or "ana@external"');
export const cloudName = matching(/^[a-z\d][\w.-]*$/i, "must be letters, digits, dots, hyphens and underscores");
export const modelReference = matching(
    /^([\w.+@-]+\/)?[a-z\d][a-z\d-]*$/,
    'must be a Model, its UUID, "owner/name", or the name of a model of your own',
);

/** A logical name as a name that Juju takes: "My_App-2" gives "my-app2". */
export function nameFrom(logicalName: string): string {
    const parts = logicalName.toLowerCase().match(/[a-z\d]+/g) ?? [];
    const joined = parts.reduce((name, part) => (name && /[a-z]/.test(part) ? `${name}-${part}` : name + part), "");
    return /^[a-z]/.test(joined) ? joined : `x${joined}`;
}

/** For kinds whose names may have any part: a logical name that is valid stays as it is. */
export function looseNameFrom(logicalName: string): string {
    return (
        logicalName
            .toLowerCase()
            .match(/[a-z\d]+/g)
            ?.join("-") ?? "x"
    );
}

export const isUuid = (text: string): boolean => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text);

export function splitModelPath(path: string): { owner?: string; name: string } {
    const at = path.indexOf("/");
    return at < 0 ? { name: path } : { owner: path.slice(0, at), name: path.slice(at + 1) };
}

export interface OfferUrl {
    controller?: string;
    /** `owner/name`, or the name of a model of the user's own. */
    model: string;
    name: string;
}

const OFFER_URL = /^(?:([\w.-]+):)?((?:[\w.+@-]+\/)?[a-z\d][a-z\d-]*)\.([a-z][\w-]*)$/;

export const isOfferUrl = (text: string): boolean => text.length <= LONGEST_NAME && OFFER_URL.test(text);

export function parseOfferUrl(url: string): OfferUrl {
    const [, controller, model, name] = (isOfferUrl(url) && OFFER_URL.exec(url)) || [];
    if (model && name) return { controller, model, name };
    throw new ConfirmedError(`"${url.slice(0, 80)}" is not an offer URL. Write [controller:]owner/model.offer`);
}

/** Text that `parse` accepts, kept as it was written. */
export function validFor(parse: (text: string) => unknown) {
    return parsedWith(z.string(), (text) => {
        parse(text);
        return text;
    });
}

export const offerUrl = validFor(parseOfferUrl);

/** The name in a tag: "user-ana" gives "ana". */
export const untag = (tag: string): string => tag.slice(tag.indexOf("-") + 1);

/** From `cloud/owner/name`. */
export const credentialTag = (id: string): string => `cloudcred-${id.replaceAll("_", "%5f").replaceAll("/", "_")}`;

export const credentialId = (tag: string): string => untag(tag).replaceAll("_", "/").replaceAll("%5f", "_");
