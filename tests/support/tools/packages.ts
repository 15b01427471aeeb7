import { rmSync } from "node:fs";
import path from "node:path";
import { run, tryRun, which } from "../processes";
import { cached, SetupError } from "./cache";

export const isRoot = process.getuid?.() === 0;

/** Makes sure of system packages, given as Debian's name and a program or file that shows it is there. */
export async function systemPackages(packages: Record<string, () => unknown>): Promise<void> {
    const missing = Object.keys(packages).filter((name) => !packages[name]());
    if (missing.length === 0) return;
    if (!which("apt-get")) throw new SetupError(`Install your system's versions of: ${missing.join(" ")}`);
    const install = ["apt-get", "install", "-y", "--no-install-recommends", ...missing];
    if (!isRoot) {
        throw new SetupError(
            `System packages are missing. Run this, then try again:\n\n  sudo sh -c 'apt-get update && ${install.join(" ")}'\n`,
        );
    }
    console.log(`Installing ${missing.join(" ")} …`);
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    await tryRun("apt-get", ["update"], { env });
    await run(install[0], ["-o", "DPkg::Lock::Timeout=600", ...install.slice(1)], { env });
}

/** The prefix of an environment of conda-forge packages, such as `etcd=3.4`. Programs are in its `bin`. */
export function condaPackages(...specs: string[]): Promise<string> {
    return cached(`conda-${specs.join("+").replace(/[^\w.+-]/g, "-")}`, async (prefix) => {
        const conda = which("micromamba") ?? which("mamba") ?? which("conda");
        if (!conda)
            throw new SetupError(`Install micromamba or conda: the tests take ${specs.join(", ")} from conda-forge.`);
        rmSync(prefix, { recursive: true });
        await run(conda, ["create", "--yes", "--prefix", prefix, "--override-channels", "-c", "conda-forge", ...specs]);
    });
}

/** Builds a program from a Go module into `file`. */
export async function goBuild(program: string, version: string, file: string, flags: string[] = []): Promise<void> {
    const go = which("go") ?? path.join(await condaPackages("go-nocgo"), "bin/go");
    const options = { cwd: path.dirname(file), env: { ...process.env, CGO_ENABLED: "0" } };
    await run(go, ["mod", "init", "tools"], options);
    await run(go, ["get", "-tool", `${program}@${version}`], options);
    await run(go, ["build", "-o", file, ...flags, program], options);
}
