/** Holds frames to Juju's published facade schemas, where those lie beside the checkout. */
import { readFileSync } from "node:fs";
import { Keyed } from "../../../../providers/util/shared-read";
import { sharedData } from "../../paths";

const facades = new Keyed((version) => {
    const file = sharedData(`juju-schemas/${version}.json`);
    return file && new Map(JSON.parse(readFileSync(file, "utf8")).map(({ Name, Schema }) => [Name, Schema]));
});

/** Types that travel in another form than their schema shows. */
const OPAQUE = ["Macaroon", "Number"];

/** An embedded struct is listed under its own name too, but only its flattened keys travel. */
const isEmbedded = (key: string, schema) =>
    schema.properties[key].$ref?.endsWith(`/${key}`) && key !== "Error" && Object.keys(schema.properties).length > 1;

function problems(value, schema, definitions, at: string): string[] {
    const name = schema.$ref?.split("/").pop();
    // Go sends a nil pointer, map or list as null.
    if (OPAQUE.includes(name) || (value === null && (name || ["object", "array"].includes(schema.type)))) return [];
    if (name) return problems(value, definitions[name], definitions, at);
    // `interface{}` is shown as an open object, and bytes travel in base 64.
    if (schema.additionalProperties === true || (at.endsWith(".fingerprint") && typeof value === "string")) return [];
    const type = Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
    if (type !== schema.type) return [`${at} is ${type}, not ${schema.type}`];
    if (type === "array")
        return value.flatMap((item, index) => problems(item, schema.items, definitions, `${at}[${index}]`));
    if (type !== "object") return [];
    const lacking = (schema.required ?? []).filter((key) => !(key in value) && !isEmbedded(key, schema));
    return [
        ...lacking.map((key) => `${at}.${key} is missing`),
        ...Object.entries(value).flatMap(([key, item]) => {
            const inner = schema.properties?.[key] ?? schema.patternProperties?.[".*"];
            return inner ? problems(item, inner, definitions, `${at}.${key}`) : [`${at}.${key} is unknown`];
        }),
    ];
}

/** What is wrong with the params or the result of a method. */
export function checkFrame(version: string, method: string, side: "Params" | "Result", value: object): string[] {
    const [facade, name] = method.split(".");
    const schema = facades.for(version)?.get(facade);
    // Only JAAS has this login, and its schema is not Juju's.
    if (!schema || name === "LoginWithClientCredentials") return [];
    if (!schema.properties[name]) return [`${method} does not exist`];
    const expected = schema.properties[name].properties?.[side] ?? { type: "object" };
    return problems(JSON.parse(JSON.stringify(value)), expected, schema.definitions, `${method} ${side}`);
}
