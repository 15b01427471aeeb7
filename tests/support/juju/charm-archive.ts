/** The tests' charms as real archives, whose hooks a real agent can run. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { strToU8, zipSync } from "fflate";
import { mapValues } from "../../../providers/util/values";
import { scratchFolder } from "../cleanup";
import { ACTIONS, CHARMS, OPTIONS, type Charm } from "./charms";

export const UBUNTUS = ["24.04", "22.04"];

export function metadataOf(name: string, charm: Charm = CHARMS[name] ?? {}) {
    const relations = (interfaces = {}) =>
        mapValues(interfaces, (name) => ({ interface: name, ...(charm.subordinate && { scope: "container" }) }));
    return {
        ...{ name, summary: name, description: name, subordinate: charm.subordinate ?? false },
        provides: relations(charm.provides),
        requires: relations(charm.requires),
        storage: charm.resources && { data: { type: "filesystem", multiple: { range: "0-5" } } },
        resources: mapValues(charm.resources ?? {}, (type, resource) => ({
            type,
            filename: type === "file" ? resource : undefined,
        })),
    };
}

const dispatchOf = ({ provides, requires, needs }: Charm) => `#!/bin/sh
event=\${JUJU_DISPATCH_PATH#*/}
count() { echo >> "../$event.runs"; wc -l < "../$event.runs"; }
case $event in
echo) action-set text="$(action-get text)" runs="$(count)";;
stumble) [ "$(count)" -gt 1 ] || { action-log "looking for the disk"; action-fail "the disk is full"; };;
report)
    action-set build="$(cat build)" bundle="$(cat "$(resource-get bundle 2>/dev/null)" 2>/dev/null)"
    for endpoint in ${Object.keys({ ...provides, ...requires }).join(" ")}; do
        for id in $(relation-ids $endpoint); do
            for unit in $(relation-list -r $id); do action-set "heard.$endpoint=$(relation-get -r $id from $unit)"; done
        done
    done;;
*-relation-created) relation-set from="$JUJU_UNIT_NAME"; status-set active;;
install | config-changed | upgrade-charm)
    [ "$(config-get fail-hook)" != "$event" ] && [ "$(cat build)" != "broken $event" ] || exit 1
    ${needs ? `[ -n "$(relation-ids ${needs})" ] || exec status-set blocked "missing integration ${needs}"` : ""}
    status-set active;;
esac
`;

/** The same bytes each time. A `build` like "broken upgrade-charm" fails that hook. */
export function charmArchive(name: string, build: string, options: object = OPTIONS): Buffer {
    const json = (value: object) => strToU8(JSON.stringify(value));
    const bases = UBUNTUS.map((channel) => ({ name: "ubuntu", channel, architectures: ["amd64"] }));
    const files = {
        "metadata.yaml": json(metadataOf(name)),
        "manifest.yaml": json({ bases }),
        "config.yaml": json({ options }),
        "actions.yaml": json(ACTIONS),
        build: strToU8(build),
        dispatch: strToU8(dispatchOf(CHARMS[name] ?? {})),
    };
    return Buffer.from(zipSync(files, { mtime: new Date(2026, 0), os: 3, attrs: 0o100755 << 16 }));
}

/** A file that a test can build again. */
export function localCharm(name: string) {
    const file = path.join(scratchFolder("charm"), `${name} of mine.charm`);
    const build = (label: string) => writeFileSync(file, charmArchive(name, label));
    build("first");
    return { file, build };
}
