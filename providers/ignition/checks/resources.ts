/** Whatever the guest fetches, and how. */
import { choicesIn, type Dialect } from "../dialect";
import { referencesIn, resourcesIn, type Config, type Resource } from "../fields";
import { at } from "../places";
import type { Report } from "../report";

const SCHEMES = { http: 0, https: 0, tftp: 0, s3: 0, data: 0, gs: 2, arn: 5 };
const HASHES = { sha512: 0, sha256: 1 };
const S3_ARN = /^arn:[^:]*:s3:[^:]*:[^:]*:(accesspoint\/[^/]*\/|(?!accesspoint\/)[^/]*\/)/;

function schemeOf(url = ""): string {
    return /^([a-z][a-z\d+.-]*):/i.exec(url)?.[1]?.toLowerCase() ?? "";
}

export function isHttpUrl(url = ""): boolean {
    return /^https?$/.test(schemeOf(url)) && URL.canParse(url);
}

export function checkResources(config: Config, dialect: Dialect, report: Report): void {
    for (const reference of referencesIn(config)) {
        if (!reference.source) report.error(at(reference), "needs one of source, inline and local");
    }
    for (const resource of resourcesIn(config)) checkResource(resource, dialect, report);

    const proxy = config.ignition?.proxy ?? {};
    for (const field of ["httpProxy", "httpsProxy"] as const) {
        if (proxy[field] !== undefined && !isHttpUrl(proxy[field])) {
            report.error(at(proxy, field), "must be an http or https URL");
        }
    }
    if (schemeOf(proxy.httpsProxy) === "http") report.warn(at(proxy, "httpsProxy"), "the proxy is reached without TLS");
}

function checkResource(resource: Resource, dialect: Dialect, report: Report): void {
    const { source, compression, httpHeaders = [], verification = {} } = resource;
    const problem = source && urlProblem(source, dialect);
    if (problem) report.error(at(resource, "source"), problem);
    if (compression && compression !== "gzip") report.error(at(resource, "compression"), "must be gzip, or left out");
    if (httpHeaders.length > 0 && !isHttpUrl(source)) {
        report.error(at(resource, "httpHeaders"), "needs an http or https source");
    }
    for (const header of httpHeaders) if (header.value === "") report.error(at(header, "value"), "must not be empty");

    const { hash } = verification;
    if (hash === undefined) return;
    const kinds = choicesIn(dialect, HASHES);
    const isOfKind = (kind: string) => new RegExp(`^${kind}-[\\da-fA-F]{${Number(kind.slice(3)) / 4}}$`).test(hash);
    if (source === undefined) report.error(at(verification, "hash"), "there are no contents to verify");
    if (!kinds.some(isOfKind)) {
        report.error(at(verification, "hash"), `must be ${kinds.join("- or ")}-, then the whole digest in hex`);
    }
}

function urlProblem(url: string, dialect: Dialect): string | undefined {
    const scheme = schemeOf(url);
    const schemes = choicesIn(dialect, SCHEMES);
    if (!schemes.includes(scheme)) return `must be a URL with one of the schemes ${schemes.join(", ")}`;
    if (scheme === "data") return isDataUrl(url) ? undefined : "is not a valid data URL. Use inline, which encodes it";
    if (!URL.canParse(url) || /[\r\n\t]/.test(url)) return "is not a valid URL";
    if (scheme === "arn" && !S3_ARN.test(url)) return "must be the ARN of an object in S3";
    const isS3 = scheme === "s3" || scheme === "arn";
    return isS3 && new URL(url).searchParams.get("versionId") === "" ? "has an empty versionId" : undefined;
}

function isDataUrl(url: string): boolean {
    const comma = url.indexOf(",");
    const data = url.slice(comma + 1);
    if (comma < 0) return false;
    if (!url.slice(0, comma).endsWith(";base64")) return !/[^!-~]|["#<>\\^`{|}[\]]|%(?![\da-f]{2})/i.test(data);
    const packed = data.replaceAll("\n", "");
    return packed.length % 4 === 0 && !/[^a-z\d+/]/i.test(packed.replace(/==?$/, ""));
}
