/** Builds KubeVirt's and CDI's own servers, unmodified, from their Go modules. */
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../../providers/util/stable";
import { run, which } from "../../processes";
import { cached } from "../../tools/cache";
import { condaPackages } from "../../tools/packages";

interface Project {
    name: string;
    module: string;
    version: string;
    servers: string[];
}

const KUBEVIRT: Project = {
    name: "kubevirt",
    module: "kubevirt.io/kubevirt",
    version: "v1.8.4",
    servers: ["virt-api", "virt-controller"],
};

const CDI: Project = {
    name: "cdi",
    module: "kubevirt.io/containerized-data-importer",
    version: "v1.65.0",
    servers: ["cdi-apiserver", "cdi-controller"],
};

const QUICKLY = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];

/** Upstream's requirements. What it keeps under `staging` is not in its module, but is published at the same version. */
function requirementsOf(upstream: string, { module, version }: Project): string {
    const requirements = upstream
        .replace(/^module .*/, "$&/lab")
        .replace(/=> \.\/staging\/src\/(\S+)/g, `=> $1 ${version}`)
        .replace(/^tool \([^)]*\)/m, "");
    return `${requirements}\nrequire ${module} ${version}\n`;
}

/** The folder that holds the project's servers, and `manifests`, which prints what its operator would install. */
async function build(project: Project): Promise<string> {
    const { name, module, version, servers } = project;
    const source = path.join(__dirname, `${name}-manifests.go`);
    const folder = await cached(`${name}-${version}-${stableHex(readFileSync(source, "utf8"), 8)}`, async (cwd) => {
        const go = which("go") ?? path.join(await condaPackages("go-nocgo"), "bin/go");
        const options = { cwd, env: { ...process.env, CGO_ENABLED: "0" } };
        const { Dir } = JSON.parse(await run(go, ["mod", "download", "-json", `${module}@${version}`], options));
        const upstream = (file: string) => readFileSync(path.join(Dir, file), "utf8");
        writeFileSync(path.join(cwd, "go.mod"), requirementsOf(upstream("go.mod"), project));
        writeFileSync(path.join(cwd, "go.sum"), upstream("go.sum"));
        mkdirSync(path.join(cwd, "manifests"));
        copyFileSync(source, path.join(cwd, "manifests/main.go"));
        const programs = [...servers.map((server) => `${module}/cmd/${server}`), "./manifests"];
        await run(go, ["build", "-mod=mod", ...QUICKLY, "-o", "bin/", ...programs], options);
    });
    return path.join(folder, "bin");
}

export const buildServers = async () => ({ kubevirt: await build(KUBEVIRT), cdi: await build(CDI) });
