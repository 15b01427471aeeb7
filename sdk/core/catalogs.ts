import type { Catalog } from "../../providers/core/catalog";
import type { Definition } from "../../providers/core/definition";

const loaders: Record<string, () => { catalog: Catalog }> = {
    libvirt: () => require("../../providers/libvirt/catalog") as { catalog: Catalog },
    talos: () => require("../../providers/talos/catalog") as { catalog: Catalog },
    juju: () => require("../../providers/juju/catalog") as { catalog: Catalog },
    kubevirt: () => require("../../providers/kubevirt/catalog") as { catalog: Catalog },
};

export const SYSTEMS = Object.keys(loaders);

/** The catalog of the system that a token begins with. Only that system's code is loaded. */
export function catalogOf(token: string): Catalog | undefined {
    const [system = ""] = token.split(":");
    return SYSTEMS.includes(system) ? loaders[system]?.().catalog : undefined;
}

export function definitionOf(token: string): Definition | undefined {
    return catalogOf(token)?.definitions.find((definition) => definition.token === token);
}
