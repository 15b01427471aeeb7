/** Juju 3.6's own API server, built from its Go module, on a real MongoDB. */
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../../providers/util/stable";
import { atEnd, scratchFolder } from "../../cleanup";
import { run, start, until, which } from "../../processes";
import { cached, SetupError } from "../../tools/cache";
import { condaPackages } from "../../tools/packages";
import { startCharmhub } from "../charmhub";
import type { Connection } from "../operator";
import { adoptRequirements, QUICKLY } from "./module";

/** Juju 3.6.25. */
const JUJU = "github.com/juju/juju@v0.0.0-20260624121659-3cabf69373cf";
const SOURCE = path.join(__dirname, "controller_test.go");

async function buildController(): Promise<string> {
    const folder = await cached(`juju-controller-${stableHex(JUJU + readFileSync(SOURCE, "utf8"), 8)}`, async (cwd) => {
        if (!which("go") || !which("gcc")) throw new SetupError("Install Go and gcc to build Juju's API server.");
        await adoptRequirements(JUJU, "lab", cwd);
        copyFileSync(SOURCE, path.join(cwd, "controller_test.go"));
        await run("go", ["test", "-mod=mod", "-vet=off", ...QUICKLY, "-c", "-o", "controller", "."], { cwd });
    });
    return path.join(folder, "controller");
}

export const installRealController = async () => [await buildController(), await condaPackages("mongodb=5.0")];

export async function startRealController(): Promise<Connection> {
    const [program, mongo] = await installRealController();
    const folder = scratchFolder("juju");
    const report = path.join(folder, "connection.json");
    const env = {
        PATH: process.env.PATH,
        HOME: folder,
        TMPDIR: folder,
        JUJU_MONGOD: path.join(mongo, "bin/mongod"),
        LAB_CHARMHUB: await startCharmhub(),
        LAB_REPORT: report,
    };
    const running = start(program, ["-test.timeout=0"], { cwd: folder, env });
    // Gently, so that it stops its MongoDB.
    atEnd(() => running.stop("SIGTERM"));
    await until("Juju's API server", () => existsSync(report) || running.child.exitCode !== null, 180_000);
    if (!existsSync(report)) throw new Error(running.output());
    const connection = JSON.parse(await until("its report", () => readFileSync(report, "utf8")));
    return {
        ...connection,
        addresses: connection.addresses.map((address) => address.replace("localhost", "127.0.0.1")),
    };
}
