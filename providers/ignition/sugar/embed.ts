/** `inline`, `local`, `contents_local` and `ssh_authorized_keys_local`. */
import { valuesAt } from "../../util/values";
import { asDataUrl } from "../data-url";
import { resourcesIn, type Config, type Resource, type Unit } from "../fields";
import type { FilesDir } from "../files-dir";
import { at } from "../places";
import type { Report } from "../report";

export function embedContents(config: Config, files: FilesDir, report: Report): void {
    const { merge = [], replace } = config.ignition?.config ?? {};
    const otherConfigs = new Set([...merge, replace]);
    for (const resource of resourcesIn(config)) {
        const bytes = takeBytes(resource, files, report);
        if (!bytes) continue;
        if (otherConfigs.has(resource) && !resource.compression && !isIgnitionConfig(bytes)) {
            report.error(at(resource), "must be Ignition JSON with an ignition.version. Pass Butane as a snippet");
        }
        Object.assign(resource, asDataUrl(bytes, resource.compression));
    }

    for (const unit of config.systemd?.units ?? []) {
        for (const unitFile of [unit, ...(unit.dropins ?? [])]) embedUnitFile(unitFile, files, report);
    }

    for (const user of config.passwd?.users ?? []) {
        const keys = (user.sshAuthorizedKeysLocal ?? [])
            .flatMap((local) => files.text(local, at(user, "sshAuthorizedKeysLocal"))?.split("\n") ?? [])
            .map((line) => line.trim())
            .filter((line) => line && !line.startsWith("#"));
        if (keys.some((line) => /^-----BEGIN .*PRIVATE KEY/.test(line))) {
            report.error(at(user, "sshAuthorizedKeysLocal"), "names a private key. Give its .pub file");
        }
        user.sshAuthorizedKeys = [...(user.sshAuthorizedKeys ?? []), ...keys];
        delete user.sshAuthorizedKeysLocal;
    }
}

function takeBytes(resource: Resource, files: FilesDir, report: Report): Buffer | undefined {
    const { source, inline, local } = resource;
    delete resource.inline;
    delete resource.local;
    if ([source, inline, local].filter((given) => given !== undefined).length > 1) {
        return void report.error(at(resource), "give only one of source, inline and local");
    }
    return local === undefined ? inline : files.bytes(local, at(resource, "local"));
}

function embedUnitFile(unitFile: Unit, files: FilesDir, report: Report): void {
    const { contents, contentsLocal } = unitFile;
    delete unitFile.contentsLocal;
    if (!contentsLocal) return;
    const place = at(unitFile, "contentsLocal");
    if (contents === undefined) unitFile.contents = files.text(contentsLocal, place);
    else report.error(place, "give only one of contents and contents_local");
}

function isIgnitionConfig(bytes: Buffer): boolean {
    try {
        return valuesAt(JSON.parse(bytes.toString()), "ignition.version").length > 0;
    } catch {
        return false;
    }
}
