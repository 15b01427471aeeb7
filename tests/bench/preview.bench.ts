/** A preview of 100 resources that reads the server for each, beside one that does not. */
import { TalosClient } from "../../providers/talos/client/client";
import { cleanUp } from "../support/cleanup";
import { Stack, type StackOptions } from "../support/engine";
import { scaleProgram as jujuScale } from "../support/juju/scale";
import { scaleProgram as kubevirtScale } from "../support/kubevirt/scale";
import { scaleProgram as libvirtScale } from "../support/libvirt/scale";
import { bundle, configFor, configureByHand, label, startSite } from "../support/talos/fixtures";
import { cost, medianCost, moreTime, report, seconds } from "./measure";

const COUNT = 100;
const ROUNDS = 3;

async function configuredSite() {
    const site = await startSite(COUNT, { delay: 0, bootsFrom: "disk" });
    await Promise.all(site.nodes.map((node) => configureByHand(node)));
    return site;
}

async function talosNodes(): Promise<StackOptions> {
    const site = await configuredSite();
    const program = `const secrets = ${JSON.stringify(bundle)}, config = ${JSON.stringify(configFor(site, label("first")))};
        ${JSON.stringify(site.nodes.map(({ address }) => address))}.forEach((node, at) => new talos.MachineConfig("n" + at, { node, secrets, config }));`;
    return { program };
}

/** Each has fixed names, since a random one is not looked for. Then the edit that changes every resource. */
const CASES: Record<string, [() => Promise<StackOptions>, string, string]> = {
    "libvirt volumes": [
        () =>
            libvirtScale(COUNT).then((one) => ({
                ...one,
                program: one.program.replace("size:", 'name: "v" + at, size:'),
            })),
        "1GiB",
        "2GiB",
    ],
    "Talos nodes": [talosNodes, "changed: first", "changed: second"],
    "Juju secrets": [() => jujuScale(COUNT), '"value"', '"other"'],
    ConfigMaps: [() => kubevirtScale(COUNT), "String(at)", "String(-at - 1)"],
};

async function compare(what: string, stack: Stack): Promise<void> {
    const costs = { true: [], false: [] };
    for (let round = 0; round < ROUNDS; round++) {
        for (const setting of ["true", "false"]) {
            stack.config["pulumi-confirmed:preview"] = setting;
            costs[setting].push(await cost(stack, "preview"));
        }
    }
    const [ours, blind] = [medianCost(costs.true), medianCost(costs.false)];
    const detail = `${ours.seconds.toFixed(1)} s / ${blind.seconds.toFixed(1)} s; ${moreTime(ours, blind)}`;
    const title = `preview of ${COUNT} ${what}, to one that does not look`;
    report(title, ours.seconds / blind.seconds, "x", { atMost: 1.25 }, detail);
}

/** The least that a preview can ask of the nodes, with no engine and no other reading. */
async function dryRunsAlone(): Promise<void> {
    const [site, client] = [await configuredSite(), new TalosClient()];
    const config = configFor(site, label("first"));
    const elapsed = await seconds(async () => {
        for (const { address } of site.nodes)
            await client.visit({ node: address, secrets: bundle }, (api) => api.needsReboot(config));
    });
    client.close();
    report(`a handshake and a dry run on each of ${COUNT} Talos nodes in turn`, elapsed, "s");
    await cleanUp();
}

export async function bench(): Promise<void> {
    await dryRunsAlone();
    for (const [what, [optionsOf, from, to]] of Object.entries(CASES)) {
        const options = await optionsOf();
        const stack = await Stack.create({ config: {}, ...options });
        await compare(`new ${what}`, stack);
        await stack.up();
        stack.setProgram(options.program.replace(from, to));
        await compare(`changed ${what}`, stack);
        await cleanUp();
    }
}
