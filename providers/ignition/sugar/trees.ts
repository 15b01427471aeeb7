/** `storage.trees`: local folders as files, links and, where they have an owner or a mode, directories. */
import { lstatSync, readdirSync, readlinkSync, statSync, type Stats } from "node:fs";
import path from "node:path";
import { asDataUrl } from "../data-url";
import type { File, Link, Storage, Tree } from "../fields";
import type { FilesDir } from "../files-dir";
import { at, generatedAt } from "../places";
import type { Report } from "../report";

type Kind = "files" | "directories" | "links";

export function expandTrees(storage: Storage, files: FilesDir, report: Report): void {
    const { trees = [] } = storage;
    delete storage.trees;
    const known = new Map<string | undefined, { kind: Kind; node: File & Link }>();
    for (const kind of ["files", "directories", "links"] as const) {
        for (const node of storage[kind] ?? []) known.set(node.path, { kind, node });
    }

    /** The entry to fill in: the user's own for this path, else a new one. */
    function claim(tree: Tree, kind: Kind, target: string): (File & Link) | undefined {
        const found = known.get(target);
        if (!found) {
            const node = generatedAt(at(tree), { path: target, user: tree.user, group: tree.group });
            known.set(target, { kind, node });
            (storage[kind] ??= []).push(node);
            return node;
        }
        if (found.kind === kind && !found.node.contents?.source && !found.node.target) return found.node;
        const where = at(found.node).position();
        return void report.error(at(tree), `${target} already has contents, or is of another kind (${where})`);
    }

    function add(tree: Tree, local: string, target: string, stats: Stats): void {
        const place = at(tree);
        report.count(place);
        if (stats.isSymbolicLink()) {
            const link = claim(tree, "links", target);
            if (link) link.target = files.attempt(place, () => readlinkSync(local).replaceAll(path.sep, "/"));
        } else if (stats.isDirectory()) {
            const hasAttributes = tree.dirMode !== undefined || tree.user || tree.group;
            const directory = hasAttributes ? claim(tree, "directories", target) : undefined;
            if (directory) directory.mode ??= tree.dirMode ?? 0o755;
            for (const name of files.attempt(place, () => readdirSync(local).sort()) ?? []) {
                const child = files.attempt(place, () => lstatSync(path.join(local, name)));
                if (child) add(tree, path.join(local, name), path.posix.join(target, name), child);
            }
        } else {
            const bytes = files.read(local, place);
            const file = bytes && claim(tree, "files", target);
            if (!file) return;
            file.contents = generatedAt(place, { ...file.contents, ...asDataUrl(bytes, file.contents?.compression) });
            file.mode ??= tree.fileMode ?? (stats.mode & 0o111 ? 0o755 : 0o644);
        }
    }

    for (const tree of trees) {
        const place = at(tree, "local");
        if (!tree.local) report.error(place, '"local" is required');
        const root = tree.local && files.resolve(tree.local, place);
        if (!root) continue;
        const stats = statSync(root);
        const target = path.posix.normalize(tree.path || "/").replace(/(?<=.)\/$/, "");
        if (stats.isDirectory()) add(tree, root, target, stats);
        else report.error(place, `${tree.local} is not a folder. A single file goes under storage.files`);
    }
}
