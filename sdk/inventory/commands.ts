/** What `import` and `convert` do, for the command and for the functions alike. */
import path from "node:path";
import type { StackConfig } from "../../providers/core/system";
import { convertBundle } from "../../providers/juju/inventory/bundle";
import { convertTalconfig } from "../../providers/talos/inventory/talconfig";
import { ConfirmedError } from "../../providers/util/errors";
import { GO_YAML } from "../../providers/util/kubernetes-yaml";
import { readSpots, Skipped } from "../../providers/util/spots";
import { readTextFile } from "../../providers/util/text";
import type { Listing } from "./listing";
import { polish } from "./polish";
import { listingOf } from "./program";
import { listerOf, listOn } from "./servers";
import { comment } from "./source";
import { listManaged, releaseCommand } from "./terraform";

export async function importSystem(system: string, names: string[], config: StackConfig): Promise<Listing> {
    return listingOf(await polish(await listOn(system, listerOf(system), names, config), true));
}

export async function importTerraform(file: string, config: StackConfig): Promise<Listing> {
    const { addresses, ...inventory } = await listManaged(file, config);
    const polished = await polish(inventory, true);
    const listing = listingOf(polished);
    if (addresses.length === 0) return listing;
    const isWhole = polished.resources.length === inventory.resources.length;
    const lead = `Once \`pulumi up\` has succeeded, remove them from Terraform's state${isWhole ? "" : ", except what is left out above"}:`;
    const commands = addresses.map((address) => comment(releaseCommand(address), true));
    return { ...listing, program: `${listing.program}\n${comment(lead)}${commands.join("")}` };
}

export async function convertFiles([file, ...overlays]: string[]): Promise<Listing> {
    if (file === undefined) throw new ConfirmedError("name the file to convert");
    const skipped = new Skipped();
    const read = (one: string, isJuju: boolean) =>
        readSpots(readTextFile(one, "the file"), one, skipped, isJuju ? GO_YAML : undefined);
    const inFolder = (name: string) =>
        path.isAbsolute(name) ? name : `./${path.join(path.dirname(path.relative(".", file)), name)}`;
    const [top, ...more] = read(file, false);
    if (top?.get("nodes").isGiven) {
        if (more.length + overlays.length > 0)
            throw new ConfirmedError("a talconfig.yaml is one document, and takes no overlay");
        return listingOf(await polish({ resources: convertTalconfig(top, inFolder), notes: skipped.notes }, false));
    }
    if (!top?.get("applications").isGiven && !top?.get("services").isGiven)
        throw new ConfirmedError(
            `${file} is neither a Juju bundle, which has applications, nor a talconfig.yaml, which has nodes`,
        );
    const resources = convertBundle(
        [file, ...overlays].flatMap((one) => read(one, true)),
        inFolder,
    );
    return listingOf(await polish({ resources, notes: skipped.notes }, false));
}
