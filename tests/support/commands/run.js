// The entry of the npm commands. Plain JavaScript, because on a fresh clone it runs before anything is installed.
const { spawnSync } = require("node:child_process");
const { existsSync, statSync } = require("node:fs");
const path = require("node:path");

const root = path.resolve(__dirname, "../../..");
const [command, ...args] = process.argv.slice(2);

function npm(...words) {
    const { status } = spawnSync("npm", words, { cwd: root, stdio: "inherit" });
    if (status !== 0) process.exit(status ?? 1);
}

const installed = path.join(root, "node_modules/.package-lock.json");
const isStale =
    !existsSync(installed) || statSync(installed).mtimeMs < statSync(path.join(root, "package-lock.json")).mtimeMs;
// No dependency needs its install script, and two of them would try to download Pulumi plugins.
if (isStale) npm("ci", "--ignore-scripts", "--no-audit", "--no-fund");
npm("run", "--silent", "build");

require("tsx/cjs");
const { cleanUp } = require("../cleanup");
const { SetupError } = require("../tools/cache");

const exit = (code) => cleanUp().then(() => process.exit(code));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => exit(command === "lab" ? 0 : 1));

require(`./${command}`)
    .main(args)
    .then(exit, (error) => {
        console.error(error instanceof SetupError ? error.message : error);
        return exit(1);
    });
