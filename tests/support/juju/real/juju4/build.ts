/** Builds Juju 4's agent from its Go module, and the program that gives it a host. */
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stableHex } from "../../../../../providers/util/stable";
import { run, which } from "../../../processes";
import { cached, SetupError } from "../../../tools/cache";
import { isRoot, systemPackages } from "../../../tools/packages";
import { adoptRequirements, QUICKLY } from "../module";

/** Juju 4.1-beta2. */
const JUJU = "github.com/juju/juju@v0.0.0-20260713142945-570e41eadd7e";

/** Debian 13's own dqlite is too old for Juju. */
const LIBRARIES = {
    testing: ["libdqlite-dev"],
    trixie: ["libsqlite3-dev", "libuv1-dev", "liblz4-dev", "libxxhash-dev"],
};

/** Those libraries call these by their names in glibc 2.38, which older systems lack. */
const RENAMED_IN_C23 = ["strtol", "strtoul", "strtoll", "strtoull", "sscanf", "fscanf"];

/** Whichever library Go's packages ask the linker for, it gets them all. */
async function groupArchives(usr: string): Promise<void> {
    const names = ["dqlite", "sqlite3", "uv", "lz4", "xxhash"];
    const [triplet] = readdirSync(path.join(usr, "lib"));
    const archives = names.map((name) => path.join(usr, "lib", triplet, `lib${name}.a`));
    const renames = RENAMED_IN_C23.map((name) => `--redefine-sym=__isoc23_${name}=${name}`);
    for (const archive of archives) await run("objcopy", [...renames, archive]);
    mkdirSync(path.join(usr, "grouped"));
    const script = `GROUP(${archives.map((archive) => `"${archive}"`).join(" ")} -lm)`;
    for (const name of names) writeFileSync(path.join(usr, `grouped/lib${name}.so`), script);
}

/** Debian's static libraries, unpacked and not installed. Resolves to their `usr`. */
async function dqlite(): Promise<string> {
    const folder = await cached("juju-dqlite", async (cwd) => {
        if (!which("apt-get")) throw new SetupError("Juju 4 needs dqlite, which the tests take with apt-get");
        const keyring = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]";
        const sources = Object.keys(LIBRARIES).map(
            (suite) => `deb ${keyring} http://deb.debian.org/debian ${suite} main\n`,
        );
        const apt = path.join(cwd, "apt");
        mkdirSync(path.join(apt, "partial"), { recursive: true });
        writeFileSync(path.join(cwd, "sources.list"), sources.join(""));
        const own = [
            `Etc::SourceList=${cwd}/sources.list`,
            "Etc::SourceParts=-",
            `State::Lists=${apt}`,
            `Cache=${apt}`,
        ];
        const packages = Object.entries(LIBRARIES).flatMap(([suite, names]) => names.map((name) => `${name}/${suite}`));
        try {
            for (const command of [["update"], ["download", ...packages]])
                await run("apt-get", [...own.map((option) => `-oDir::${option}`), ...command], { cwd });
        } catch (error) {
            throw new SetupError(`Juju 4 needs dqlite, which cannot be had: ${error.message}`);
        }
        for (const file of readdirSync(cwd).filter((name) => name.endsWith(".deb")))
            await run("dpkg-deb", ["--extract", file, "."], { cwd });
        rmSync(apt, { recursive: true });
        await groupArchives(path.join(cwd, "usr"));
    });
    return path.join(folder, "usr");
}

/** A build of one of the Go programs beside this file, kept until its source changes. */
function built(program: string, build: (folder: string) => Promise<unknown>): Promise<string> {
    const source = path.join(__dirname, program);
    const texts = readdirSync(source).map((file) => readFileSync(path.join(source, file), "utf8"));
    return cached(`juju4-${program}-${stableHex(JUJU + texts.join(""), 8)}`, async (folder) => {
        if (!which("go") || !which("gcc")) throw new SetupError("Install Go and gcc to build Juju 4.");
        cpSync(source, folder, { recursive: true });
        await build(folder);
    });
}

async function buildAgent(cwd: string): Promise<void> {
    const usr = await dqlite();
    await adoptRequirements(JUJU, "cmd/lab", cwd);
    await run("go", ["mod", "edit", "-dropreplace=github.com/juju/testing"], { cwd });
    const env = {
        ...process.env,
        CGO_ENABLED: "1",
        CGO_CFLAGS: `-I${usr}/include`,
        CGO_LDFLAGS: `-L${usr}/grouped`,
        CGO_LDFLAGS_ALLOW: "-Wl,-z,now",
    };
    const build = ["build", "-mod=mod", "-tags=dqlite,libsqlite3,minimal,provider_manual,notest", ...QUICKLY];
    await run("go", [...build, "-o", "jujuagentd", "."], { cwd, env });
    await run("go", [...build, "-o", "jujuc", "github.com/juju/juju/cmd/jujuc"], { cwd, env });
}

async function buildHost(cwd: string): Promise<void> {
    await run("go", ["mod", "init", "host"], { cwd });
    await run("go", ["build", ...QUICKLY, "."], { cwd });
}

export async function installJuju4(): Promise<{ agentFolder: string; host: string }> {
    if (!isRoot) throw new SetupError("Juju 4 runs in namespaces of its own, and making those takes root.");
    await systemPackages({ iproute2: () => which("ip") });
    return { agentFolder: await built("agent", buildAgent), host: path.join(await built("host", buildHost), "host") };
}
