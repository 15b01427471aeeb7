/** What a preview says of an application, beyond its verdict. */
import type { Forecast, Outlook } from "../../../core/forecast";
import { discards, interrupts, type Harm } from "../../../core/harm";
import { ConfirmedError } from "../../../util/errors";
import { listSome } from "../../../util/values";
import { isPath } from "../../charms/content";
import { readLocalCharm } from "../../charms/local";
import type { Controller } from "../../client/controller";
import type { ModelSession } from "../../client/model";
import { hasCode, Refusal } from "../../client/refusal";
import { isAlive } from "../../client/wire";
import { CONTROLLER_MODEL } from "../../models/intents";
import { formatChannel } from "../../notation/directives";
import { needsRefresh, refreshing, resolveCharm, resolveRefresh, storeOrigin } from "./charm";
import { aboutCharm, deployFromStore, type Deployable, type Release } from "./deploy";
import type { ApplicationShape, Seen, Want } from "./shape";

export async function foresee(
    client: Controller,
    want: Want,
    seen: Seen | undefined,
    outlook: Outlook<ApplicationShape>,
): Promise<Forecast> {
    if (!seen && isPath(want.charm)) return foreseeFile(want, "deploy");
    if (!seen) return orRefusal(foreseeDeploy(client, want, outlook.unknown));
    if (!isAlive(seen.status.life)) return {};
    const possible = possibleHarms(seen, outlook);
    if (!needsRefresh(want, seen, outlook)) return { possible, warnings: unknownNames(want, seen) };
    if (!outlook.allows(refreshing(seen, outlook))) return { possible };
    if (isPath(want.charm)) return { possible, ...(await foreseeFile(want, "then run")) };
    const model = outlook.memo.model?.[0] ?? want.model;
    return { possible, ...(await orRefusal(foreseeRefresh(await client.model(model), want, seen))) };
}

/** Whoever may only read a model is refused a dry run, which says nothing of the application. */
async function orRefusal(asking: Promise<Forecast>): Promise<Forecast> {
    try {
        return await asking;
    } catch (error) {
        if (hasCode(error, "unauthorized access")) return {};
        if (error instanceof Refusal) return { warnings: [error.message] };
        throw error;
    }
}

async function foreseeFile({ charm, config }: Want, verb: string): Promise<Forecast> {
    try {
        const { name, options } = await readLocalCharm(charm);
        return { effects: [`${verb} ${name} from ${charm}`], warnings: lacking("option", config, options) };
    } catch (error) {
        if (error instanceof ConfirmedError) return { warnings: [error.message] };
        throw error;
    }
}

async function foreseeDeploy(client: Controller, want: Want, unknown: string[]): Promise<Forecast> {
    const known = <Key extends keyof Want>(key: Key, otherwise: Want[Key]) =>
        unknown.includes(key) ? otherwise : want[key];
    const { charm, channel, revision, base } = want;
    // Without what an earlier step may still bring about, such as a machine or a pool. Like applications then ask alike.
    const trial: Deployable = {
        ...{ name: "trial", charm, channel, revision, base, placement: [], storage: {}, bindings: {}, resources: {} },
        ...{ config: known("config", {}), constraints: known("constraints", ""), trust: false },
    };
    const ask = (reference: string, question: (model: ModelSession) => Promise<Release>) =>
        client.readModel(reference, (model) => model.askOnce(trial, () => question(model)));
    const release =
        (!unknown.includes("model") &&
            (await ask(want.model, (model) => deployFromStore(model, trial, { dryRun: true })))) ||
        (await ask(CONTROLLER_MODEL, (model) => lookUp(model, trial)));
    return release ? { effects: [`deploy revision ${release.revision} of ${charm}, from ${release.channel}`] } : {};
}

/** For a model that is yet to be made. Another may be of the other type, so only the charm is asked about. */
async function lookUp(model: ModelSession, want: Deployable): Promise<Release> {
    const { "charm-origin": found } = await resolveCharm(model, want.charm, storeOrigin(want)).catch(
        (error: unknown) => {
            throw error instanceof Refusal ? aboutCharm(want, error) : error;
        },
    );
    return { revision: found.revision ?? 0, channel: formatChannel(found) };
}

async function foreseeRefresh(model: ModelSession, want: Want, seen: Seen): Promise<Forecast> {
    const { origin, channel } = await resolveRefresh(model, want, seen);
    return { effects: [`then run revision ${origin.revision} of ${formatChannel(channel ?? origin)}`] };
}

function possibleHarms(seen: Seen, outlook: Outlook<ApplicationShape>): Harm[] {
    const harms: [string[], Harm][] = [
        [["channel", "revision", "base"], refreshing(seen, outlook)],
        [["units", "placement"], discards(`remove unit(s) among ${listSome(seen.units.map(({ name }) => name))}`)],
        [["resources", "registryCredentials"], interrupts("give its units another resource")],
        [["expose"], interrupts("unexpose it")],
    ];
    return harms.filter(([inputs]) => inputs.some((input) => outlook.unknown.includes(input))).map(([, harm]) => harm);
}

/** The reading lists every option and endpoint of the charm, so this costs no request. */
function unknownNames(want: Want, { config, status }: Seen): string[] {
    const endpoints = status["endpoint-bindings"];
    return [
        ...lacking("option", want.config, config),
        ...(endpoints ? lacking("endpoint", { ...want.bindings, ...(want.expose as object) }, endpoints) : []),
    ];
}

function lacking(noun: string, declared: object, live: object): string[] {
    const known = Object.keys(live).filter(Boolean).sort().join(", ") || "none";
    return Object.keys(declared)
        .filter((name) => name !== "" && !Object.hasOwn(live, name))
        .map((name) => `the charm has no ${noun} "${name}". It has: ${known}`);
}
