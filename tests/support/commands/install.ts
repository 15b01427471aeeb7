/** Installs the package as a user would, which takes the npm registry, and runs the README's program on it. */
import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../cleanup";
import { Stack } from "../engine";
import { Daemon } from "../libvirt/daemon";
import { equippedGuest } from "../libvirt/equipped-guest";
import { installDaemon } from "../libvirt/lab";
import { NEWEST_PEERS, runManualsTests, withCurrentNode } from "../newcomer";
import { devTool, manifest, pack, snippetsOf } from "../package";
import { ROOT } from "../paths";
import { run } from "../processes";
import { isRoot } from "../tools/packages";

export async function main(): Promise<number> {
    await installDaemon();
    const host = await Daemon.start();
    const commit = (await run("git", ["rev-parse", "HEAD"], { cwd: ROOT })).trim();
    const sources = { tarball: await pack(), "git URL": `git+file://${ROOT}#${commit}` };
    const peers = ["@pulumi/pulumi", "typescript", "@types/node"].map(
        (name) => `${name}@${manifest.devDependencies[name]}`,
    );
    const installers = { npm: ["npm", "install"], pnpm: [devTool("pnpm"), "add"] };
    const cases = Object.keys(installers).flatMap((installer) =>
        Object.keys(sources).map((kind) => ({ installer, kind, isNewest: false })),
    );
    cases.push({ installer: "npm", kind: "tarball", isNewest: true });

    for (const { installer, kind, isNewest } of cases) {
        const [program, ...words] = installers[installer];
        const [folder, directory] = [scratchFolder("user"), host.newPath()];
        writeFileSync(path.join(folder, "package.json"), "{}");
        writeFileSync(path.join(folder, "Pulumi.yaml"), "name: lab\nruntime: nodejs\n");
        // pnpm builds a package from git only if it is listed, down to the commit.
        const allowed = `onlyBuiltDependencies: ["${manifest.name}@${sources["git URL"]}"]\n`;
        writeFileSync(path.join(folder, "pnpm-workspace.yaml"), allowed);
        const pathFor = async (usual: string) => (isNewest ? withCurrentNode(usual) : usual);
        const installing = { cwd: folder, env: { ...process.env, PATH: await pathFor(process.env.PATH) } };
        await run(program, [...words, sources[kind], ...(isNewest ? NEWEST_PEERS : peers)], installing);

        const readme = snippetsOf("README.md", "ts")[0];
        writeFileSync(
            path.join(folder, "index.ts"),
            // The tiny guest stands in for Debian. It runs a script, and has no cloud-init.
            readme
                .replace(/path: ".*?"/, `path: "${directory}"`)
                .replace(/"https:.*?"/, JSON.stringify(await equippedGuest()))
                .replace(/userData = .*/, 'userData = "#!/bin/sh\\nrun-agent";')
                .replace(/memory: ".*?"/, 'memory: "256MiB", type: "qemu", guestAgent: true')
                .replace(/network: new .*\)/, (network) => (isRoot ? network : "user: true"))
                .replace("cloudInit: true", 'command: "true"'),
        );
        const env = { PULUMI_NODEJS_TRANSPILE_ONLY: "false" };
        const stack = await Stack.create({ folder, config: { "libvirt:uri": host.uri }, env });
        stack.env.PATH = await pathFor(stack.env.PATH);
        await run("npx", ["--no", "pulumi-confirmed", "doctor", "libvirt", "-c", `libvirt:uri=${host.uri}`], {
            cwd: folder,
            env: stack.env,
        });
        await stack.up();
        assert.equal(readdirSync(directory).length, 3);
        await stack.destroy();
        assert.deepEqual(await host.list("pool-list", "--all"), []);
        console.log(
            `${installer}, from the ${kind}: doctor, up and destroy work${isNewest ? " on the newest Node and SDK" : ""}`,
        );
        if (isNewest) console.log(`There the manual's tests pass under ${(await runManualsTests(folder)).join(", ")}`);
    }
    // The first case that fails throws.
    console.log(`${cases.length} passed, 0 failed`);
    return 0;
}
