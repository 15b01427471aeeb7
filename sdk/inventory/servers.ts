/** Runs the systems' listers. */
import { Deployment } from "../../providers/core/deployment";
import type { Inventory, Lister } from "../../providers/core/inventory";
import type { StackConfig } from "../../providers/core/system";
import { ConfirmedError, messageOf, redact } from "../../providers/util/errors";
import { formatDuration, MINUTE, within } from "../../providers/util/time";
import { catalogOf, SYSTEMS } from "../core/catalogs";

const LONGEST_LISTING = 10 * MINUTE;

export function listerOf(system: string): Lister {
    if (!SYSTEMS.includes(system)) throw new ConfirmedError(`there is no system "${system}"`);
    return (require(`../../providers/${system}/inventory`) as { list: Lister }).list;
}

/** Any failure is an error, so that no listing is taken for whole that is not. */
export async function listOn<Scope>(
    name: string,
    lister: Lister<Scope>,
    scope: Scope,
    config: StackConfig,
): Promise<Inventory> {
    const deployment = new Deployment();
    const system = catalogOf(name)?.system;
    let secrets: string[] = [];
    const client = <Client>() => {
        const link = system && deployment.link(system, {}, config);
        secrets = link?.secrets ?? [];
        return link?.client as Client;
    };
    try {
        const silence = () => new Error(`no answer in ${formatDuration(LONGEST_LISTING)}`);
        return await within(LONGEST_LISTING, lister(scope, { config, client }), silence);
    } catch (error) {
        throw new ConfirmedError(`${name}: ${redact(messageOf(error), secrets)}`);
    } finally {
        deployment.close();
    }
}
