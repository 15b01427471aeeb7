import path from "node:path";
import { run, which } from "../processes";
import { systemPackages } from "../tools/packages";
import { writeProgram } from "./tiny-guest";

const PROSE = ["/usr/share/doc/*", "/usr/share/locale/[!d]*", "/usr/share/man/*"];

interface Contents {
    packages: string[];
    /** Patterns of paths to leave out. */
    without?: string[];
    /** Files that are there before any package is. */
    files?: Record<string, string>;
}

/** Installs a Debian system into a folder, from the mirror that this machine uses. Root only. */
export async function bootstrapDebian(suite: string, root: string, contents: Contents): Promise<void> {
    const { packages, without = [], files = {} } = contents;
    await systemPackages({ mmdebstrap: () => which("mmdebstrap"), fdisk: () => which("sfdisk") });
    const sites = await run("apt-get", ["indextargets", "--format", "$(SITE)", "Origin: Debian", "Label: Debian"]);
    for (const [file, text] of Object.entries(files)) writeProgram(path.join(root, file), `${text}\n`);
    await run("unshare", [
        "--mount",
        "mmdebstrap",
        "--mode=root",
        "--variant=apt",
        "--skip=check/empty",
        "--dpkgopt=force-unsafe-io",
        ...[...PROSE, ...without].map((pattern) => `--dpkgopt=path-exclude=${pattern}`),
        `--include=${packages.join(",")}`,
        suite,
        root,
        sites.split("\n")[0],
    ]);
}
