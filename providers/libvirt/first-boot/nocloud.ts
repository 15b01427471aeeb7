/** The files of cloud-init's NoCloud data source. */
import { ConfirmedError } from "../../util/errors";
import { cleanText } from "../../util/text";
import { asJson, isBag, mapValues, type Bag } from "../../util/values";
import { parseYaml, readYaml, yamlLibrary } from "../../util/yaml";
import { isoImage } from "./iso9660";
import { asYaml, DIALECT } from "./pyyaml";

type Data = string | Bag;

export interface Seed {
    userData?: Data;
    metaData?: Data;
    networkConfig?: Data;
    vendorData?: Data;
}

const CLOUD_CONFIG = /^\s*#cloud-config(?!-)/i;
const KNOWN_START = /^\s*(#(cloud-|!|include|part-handler|ps1)|## *template:|content-type:|mime-version:|from |$)/i;

const asText = (data: Data) => (isBag(data) ? asYaml(data) : cleanText(data));

/** cloud-init looks only at the first line, and would silently ignore a config under a comment or a `---`. */
function userDataText(data: Data): string {
    const text = asText(data);
    const preamble = text.slice(0, `${text}\nend`.search(/^(?!#|---|[ \t]*$)/m));
    const lacksHeader = isBag(data) || (!KNOWN_START.test(text) && /^#cloud-config[ \t]*$/m.test(preamble));
    return lacksHeader ? `#cloud-config\n${text}` : text;
}

/** Throws unless the text is one YAML map, or blank. */
export function checkYaml(text: string): void {
    const { documents } = parseYaml(text, "the YAML", DIALECT);
    if (documents.length > 1) throw new ConfirmedError("holds several YAML documents, and cloud-init reads only one");
    if (documents.some(({ contents }) => !yamlLibrary().isMap(contents)))
        throw new ConfirmedError("must be a YAML map. Give the text itself, not a path");
}

/** As text that was decoded one way or another, as base64, or as the map that Pulumi makes of a `Buffer`. */
export function checkNotGzip(data: Data): void {
    const start = isBag(data) ? [data[0], data[1]].join() : [0, 1].map((at) => data.charCodeAt(at)).join();
    if (["31,139", "31,65533"].includes(start) || (typeof data === "string" && data.startsWith("H4sI")))
        throw new ConfirmedError(
            "is packed with gzip. Give the text itself: a disk has no limit that calls for packing",
        );
}

export function checkUserData(text: string): void {
    if (text.includes("\0")) throw new ConfirmedError("holds NUL characters. Save it as UTF-8, not UTF-16");
    if (CLOUD_CONFIG.test(userDataText(text))) checkYaml(text);
}

/** Only a warning: other programs, such as Talos, read the same disk and want no such line. */
export function userDataWarning({ userData }: Seed): string | undefined {
    return typeof userData === "string" && !KNOWN_START.test(userDataText(userData))
        ? 'userData does not begin with "#cloud-config", "#!" or another line that cloud-init knows, so it would ignore it'
        : undefined;
}

const asMap = (data: Data): Bag => (isBag(data) ? data : ((readYaml(data, "the YAML", DIALECT)[0] as Bag) ?? {}));

export function declaredInstanceId(metaData: Data = {}): string | undefined {
    return JSON.stringify(asMap(metaData)["instance-id"]);
}

/** Each part as cloud-init reads it. A script stays text. */
export function seedValues({ userData, metaData, networkConfig, vendorData }: Seed): Bag {
    const config = (data: Data | undefined) => (data && CLOUD_CONFIG.test(userDataText(data)) ? asMap(data) : data);
    return asJson({
        userData: config(userData),
        metaData: metaData && asMap(metaData),
        networkConfig: networkConfig && asMap(networkConfig),
        vendorData: config(vendorData),
    });
}

function metaDataText(metaData: Data, instanceId: string): string {
    const values = asMap(metaData);
    return asText("instance-id" in values ? metaData : { ...values, "instance-id": instanceId });
}

export function seedFiles(seed: Seed, instanceId: string): Record<string, string> {
    return {
        "user-data": userDataText(seed.userData ?? ""),
        "meta-data": metaDataText(seed.metaData ?? {}, instanceId),
        ...(seed.networkConfig && { "network-config": asText(seed.networkConfig) }),
        ...(seed.vendorData && { "vendor-data": userDataText(seed.vendorData) }),
    };
}

export function seedImage(seed: Seed, instanceId: string): Buffer {
    return isoImage(
        "cidata",
        mapValues(seedFiles(seed, instanceId), (text) => Buffer.from(text)),
    );
}
