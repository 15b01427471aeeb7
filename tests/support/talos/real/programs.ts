/** What a real node runs, built or unpacked once. */
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../../providers/util/stable";
import { kubernetesTools } from "../../kubevirt/api-server";
import { run, tryRun, which } from "../../processes";
import { cached, SetupError } from "../../tools/cache";

export const REAL_VERSION = "v1.12.6";

const TALOS = `github.com/siderolabs/talos@${REAL_VERSION}`;
const QUICKLY = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];

/** Talos's own requirements and replacements, in a module whose path lets it import Talos's internals. */
async function makeModule(cwd: string): Promise<void> {
    const { Dir } = JSON.parse(await run("go", ["mod", "download", "-json", TALOS], { cwd }));
    const requirements = readFileSync(path.join(Dir, "go.mod"), "utf8").replace(/^module .*/, "$&/lab");
    writeFileSync(path.join(cwd, "go.mod"), requirements);
    writeFileSync(path.join(cwd, "go.sum"), readFileSync(path.join(Dir, "go.sum")));
    const edits = [
        `-require=${TALOS}`,
        "-dropreplace=github.com/siderolabs/talos/pkg/machinery",
        // The module proxy does not serve the release that Talos names.
        "-require=github.com/siderolabs/go-blockdevice/v2@v2.0.28",
    ];
    await run("go", ["mod", "edit", ...edits], { cwd });
}

/** The Go program in the folder of this name. */
async function build(name: string): Promise<string> {
    const source = path.join(__dirname, name);
    const text = readdirSync(source).map((file) => readFileSync(path.join(source, file), "utf8"));
    const folder = await cached(`talos-${name}-${stableHex(TALOS + text.join(""), 8)}`, async (cwd) => {
        if (!which("go")) throw new SetupError("Install Go to build Talos.");
        await makeModule(cwd);
        cpSync(source, cwd, { recursive: true });
        const env = { ...process.env, CGO_ENABLED: "0" };
        await run("go", ["build", "-mod=mod", ...QUICKLY, "-o", name, "."], { cwd, env });
    });
    return path.join(folder, name);
}

/** Unpacked and not installed, which would start containerd on the host. */
function containerRuntime(): Promise<string> {
    return cached("talos-containerd", async (cwd) => {
        if (!which("apt-get")) throw new SetupError("The real Talos nodes take containerd and runc from Debian.");
        await tryRun("apt-get", ["update"]);
        await run("apt-get", ["download", "containerd", "runc", "libseccomp2"], { cwd });
        for (const file of readdirSync(cwd)) await run("dpkg-deb", ["--extract", file, "."], { cwd });
    });
}

export async function installRealNodes() {
    const [machined, etcd] = [await build("machined"), await build("etcd")];
    const [standIns, machine] = [await build("standins"), await build("machine")];
    const [runtime, kubernetes] = [await containerRuntime(), await kubernetesTools()];
    const libraries = "lib/x86_64-linux-gnu";
    return {
        machine,
        /** By their paths on a node. */
        files: {
            "usr/bin/init": machined,
            "usr/bin/runc": standIns,
            "usr/bin/runc.real": path.join(runtime, "usr/sbin/runc"),
            "usr/bin/containerd": path.join(runtime, "usr/bin/containerd"),
            "usr/bin/containerd-shim-runc-v2": path.join(runtime, "usr/bin/containerd-shim-runc-v2"),
            "usr/local/bin/kube-apiserver": path.join(kubernetes, "bin/kube-apiserver"),
            "lib64/ld-linux-x86-64.so.2": "/lib64/ld-linux-x86-64.so.2",
            [`${libraries}/libc.so.6`]: `/${libraries}/libc.so.6`,
            [`${libraries}/libseccomp.so.2`]: path.join(runtime, "usr", libraries, "libseccomp.so.2"),
        },
        /** By a part of their names: the one program in each, and its path there. */
        images: {
            etcd: [etcd, "usr/local/bin/etcd"],
            // The control plane's images match too. They are pulled, and never run.
            kube: [standIns, "usr/local/bin/kubelet"],
            installer: [standIns, "bin/installer"],
        } satisfies Record<string, [string, string]>,
    };
}
