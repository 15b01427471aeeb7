import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { run } from "../../processes";

/** Flags for a Go build that is quick, and a program that is slow. */
export const QUICKLY = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];

/** Gives a folder Juju's own requirements and replacements, under a path that lets it import Juju's internals. */
export async function adoptRequirements(juju: string, subpath: string, cwd: string): Promise<void> {
    const { Dir } = JSON.parse(await run("go", ["mod", "download", "-json", juju], { cwd }));
    const requirements = readFileSync(path.join(Dir, "go.mod"), "utf8").replace(/^module .*/, `$&/${subpath}`);
    writeFileSync(path.join(cwd, "go.mod"), `${requirements}\nrequire ${juju.replace("@", " ")}\n`);
    writeFileSync(path.join(cwd, "go.sum"), readFileSync(path.join(Dir, "go.sum")));
}
