import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { run, which } from "../processes";
import { cached } from "./cache";
import { goBuild } from "./packages";

/** The last release whose SDK runs on Node 20. */
const VERSION = "3.248.0";
const STAND_INS = ["pulumi-language-nodejs", "pulumi-resource-pulumi-nodejs"];

let found: Promise<string> | undefined;

/** The path of a `pulumi` that can run Node programs: the one on PATH if it is new enough, else a cached one. */
export function pulumiBinary(): Promise<string> {
    return (found ??= find());
}

async function find(): Promise<string> {
    const own = which("pulumi");
    if (own && (await run(own, ["version"])).trim().localeCompare(`v${VERSION}`, "en", { numeric: true }) >= 0)
        return own;
    const folder = await cached(`pulumi-${VERSION}`, (root) => download(root).catch(() => build(root)));
    if (existsSync(path.join(folder, "bin/go.mod"))) STAND_INS.forEach((name) => place(name, path.join(folder, "bin")));
    return path.join(folder, "bin/pulumi");
}

async function download(root: string): Promise<void> {
    const { PulumiCommand } = require("@pulumi/pulumi/automation");
    await PulumiCommand.install({ root });
}

/** Where the official download is out of reach. This gives no Node language host, hence the stand-ins. */
async function build(root: string): Promise<void> {
    console.log("Pulumi's download is out of reach; building it with Go, which takes some minutes …");
    mkdirSync(path.join(root, "bin"), { recursive: true });
    await goBuild("github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", `v${VERSION}`, path.join(root, "bin/pulumi"), [
        "-ldflags",
        `-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v${VERSION}`,
    ]);
}

function place(name: string, folder: string): void {
    const text = readFileSync(path.join(__dirname, `${name}.js`), "utf8");
    const file = path.join(folder, name);
    if (existsSync(file) && readFileSync(file, "utf8") === text) return;
    writeFileSync(`${file}.${process.pid}`, text, { mode: 0o755 });
    renameSync(`${file}.${process.pid}`, file);
}
