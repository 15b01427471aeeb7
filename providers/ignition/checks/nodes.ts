/** Files, directories and links. */
import { posix } from "node:path";
import { upgradeHint, type Dialect } from "../dialect";
import type { Config, File, Link } from "../fields";
import { at } from "../places";
import type { Report } from "../report";
import { checkPath } from "./values";

const SPECIAL_BITS_SINCE = 7;
const LONGEST_PATH = 4096;

export function checkNodes(config: Config, dialect: Dialect, report: Report): void {
    const { files = [], directories = [], links = [] } = config.storage ?? {};
    const linkPaths = new Set(links.map(({ path }) => path));
    const directoryPaths = new Set(directories.map(({ path }) => path));
    const unitPaths = new Set(unitFilePaths(config));

    for (const node of [...files, ...directories, ...links] as (File & Link)[]) {
        const { path = "" } = node;
        const place = at(node, "path");
        checkPath(path, place, report);
        if (path.length > LONGEST_PATH) report.refuse(place, `is longer than ${LONGEST_PATH} characters`);
        if (unitPaths.has(path)) report.error(place, "is also written by an entry of systemd.units");
        const link = ancestors(path).find((folder) => linkPaths.has(folder));
        if (link) report.error(place, `goes through the link ${link}. Give the path that the link leads to`);
        for (const owner of [node.user, node.group]) {
            if (owner?.name && owner.id !== undefined) report.error(at(owner), "give an id or a name, not both");
        }
    }
    for (const file of files) {
        checkMode(file, false, dialect, report);
        if (file.overwrite && file.contents?.source === undefined)
            report.error(at(file, "overwrite"), "needs contents");
    }
    for (const directory of directories) checkMode(directory, true, dialect, report);
    for (const link of links.filter(({ hard }) => hard)) {
        if (directoryPaths.has(posix.resolve("/", link.path ?? "", "..", link.target ?? ""))) {
            report.error(at(link, "target"), "a hard link cannot lead to a directory");
        }
        if (link.user || link.group)
            report.warn(at(link), "a hard link has its target's owner, whatever is given here");
    }
}

function ancestors(path: string): string[] {
    return [...path.matchAll(/(?<=.)\//g)].map(({ index }) => path.slice(0, index));
}

function unitFilePaths({ systemd }: Config): string[] {
    return (systemd?.units ?? [])
        .flatMap((unit) => [
            unit,
            ...(unit.dropins ?? []).map((dropin) => ({ ...dropin, name: `${unit.name}.d/${dropin.name}` })),
        ])
        .flatMap(({ name, contents }) => (contents ? [`/etc/systemd/system/${name}`] : []));
}

function checkMode(node: File, isDirectory: boolean, dialect: Dialect, report: Report): void {
    const { mode } = node;
    const place = at(node, "mode");
    if (mode === undefined) return;
    if (mode < 0 || mode > 0o7777) return report.error(place, "must be from 0 to 07777. Octal needs the leading 0");
    const asOctal = Number(`0o${mode}`);
    if (asOctal && !isUsual(mode, isDirectory) && isUsual(asOctal, isDirectory)) {
        report.warn(place, `${mode} is decimal, and means 0${mode.toString(8)}. Write 0${mode}`);
    } else if (mode > 0o777 && dialect.revision < SPECIAL_BITS_SINCE) {
        const hint = upgradeHint(dialect, SPECIAL_BITS_SINCE);
        report.warn(place, `Ignition drops the setuid, setgid and sticky bits here: keeping them ${hint}`);
    }
}

/** Whether someone might choose this mode: readable, with no more for others than for the group or the owner. */
function isUsual(mode: number, isDirectory: boolean): boolean {
    const [owner, group, others] = [(mode >> 6) & 7, (mode >> 3) & 7, mode & 7];
    const isExecutable = (owner & 1) === 1;
    const sensible = isExecutable ? [0, 5, 7] : [0, 4, 6];
    const narrows = (group & ~owner) === 0 && (others & ~group) === 0;
    if (owner === 0 || !narrows || ![owner, group, others].every((bits) => sensible.includes(bits))) return false;
    if (isDirectory) return isExecutable && (mode & 0o4000) === 0;
    return (mode & 0o1000) === 0 && (mode <= 0o777 || isExecutable);
}
