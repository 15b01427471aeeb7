import { OutputOf, type Listed } from "../../core/inventory";
import { mapValues, type Bag } from "../../util/values";
import type { ApplicationStatus } from "../client/wire";
import { isStaying, unitsOf } from "../models/units";
import { formatConstraints } from "../notation/constraints";
import { formatBase } from "../notation/directives";
import { charmOf } from "../resources/application/charm";
import { member, settingsIn, type Within } from "./models";

interface Settings {
    config: Parameters<typeof settingsIn>[0] | null;
    "application-config"?: { trust?: { value?: boolean } };
    constraints: Bag;
}

/** @param secrets By URI, for config that names one. */
export async function listApplication(
    within: Within,
    name: string,
    status: ApplicationStatus,
    secrets: Map<string, Listed>,
): Promise<Listed> {
    const settings = await within.session.call<Settings>("Application.Get", { application: name, branch: "" });
    const { charm, revision } = charmOf(status);
    const channel = status["charm-channel"] || undefined;
    const config = mapValues(settingsIn(settings.config ?? {}, "user", name), (value) => {
        const secret = typeof value === "string" && secrets.get(value);
        return secret ? new OutputOf(secret, "uri", value) : value;
    });
    // Juju gives every application an architecture.
    const { arch, ...constraints } = settings.constraints;
    const isSubordinate = !!status["subordinate-to"]?.length;
    const units = within.status.isKubernetes
        ? (status.int ?? 0)
        : unitsOf(within.status, name).filter(isStaying).length;
    return member(within, "juju:Application", name, {
        name,
        charm,
        channel,
        revision: channel && revision,
        base: formatBase(status.base),
        units: isSubordinate ? undefined : units,
        config,
        constraints: formatConstraints(arch === "amd64" ? constraints : settings.constraints),
        trust: settings["application-config"]?.trust?.value === true,
        expose: status.exposed && exposureOf(status),
        bindings: bindingsOf(status),
    });
}

function exposureOf({ "exposed-endpoints": rules }: ApplicationStatus): true | Bag {
    const given = mapValues(rules ?? {}, (rule) => {
        const [cidrs, spaces] = [rule["expose-to-cidrs"] ?? [], rule["expose-to-spaces"] ?? []];
        const isOpen = spaces.length === 0 && ["", "0.0.0.0/0,::/0"].includes(String(cidrs.toSorted()));
        return { ...(!isOpen && cidrs.length > 0 && { cidrs }), ...(spaces.length > 0 && { spaces }) };
    });
    const isPlain = Object.entries(given).every(
        ([endpoint, rule]) => endpoint === "" && Object.keys(rule).length === 0,
    );
    return isPlain || given;
}

/** Those that differ from the application's own default, and that default where it is not Juju's. */
function bindingsOf({ "endpoint-bindings": bindings }: ApplicationStatus): Bag {
    const usual = (endpoint: string) => (endpoint === "" ? "alpha" : bindings?.[""]);
    return Object.fromEntries(
        Object.entries(bindings ?? {}).filter(([endpoint, space]) => space && space !== usual(endpoint)),
    );
}
