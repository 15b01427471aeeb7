import { parseArgs } from "node:util";
import { z } from "zod";
import { parseArguments } from "../../../providers/util/parse";
import { readTextFile } from "../../../providers/util/text";
import { readYaml } from "../../../providers/util/yaml";
import { run, tryRun } from "../processes";
import { cached, SetupError } from "../tools/cache";
import { systemPackages } from "../tools/packages";
import { startJuju4 } from "./real/juju4/controller";
import { runOnJuju3, runOnJuju4 } from "./real/suites";
import { Simulator } from "./simulator";

const PYTHON_CLIENT = "juju==3.6.1.3";

/** A Python that has Canonical's own client. */
export async function pythonWithJuju(): Promise<string> {
    const folder = await cached(`python-${PYTHON_CLIENT.replace("==", "-")}`, async (venv) => {
        const canMakeOne = (await tryRun("python3", ["-c", "import ensurepip"]).catch(() => undefined))?.code === 0;
        await systemPackages({ "python3-venv": () => canMakeOne });
        await run("python3", ["-m", "venv", venv]);
        await run(`${venv}/bin/pip`, ["install", "--quiet", PYTHON_CLIENT]);
    });
    return `${folder}/bin/python`;
}

export const installTools = pythonWithJuju;

export async function runRealSuites(args: string[]): Promise<number> {
    return Math.max(await runOnJuju4(args), await runOnJuju3(args));
}

const interfaces = z.record(z.string(), z.string()).optional();
const charmsFile = z.record(z.string(), z.looseObject({ provides: interfaces, requires: interfaces }));

export async function startLab(_folder: string, args: string[]): Promise<object> {
    const { values } = parseArgs({
        args,
        options: { charms: { type: "string" }, juju: { type: "string", default: "3.6" }, real: { type: "boolean" } },
    });
    if (values.real) return { connection: await startJuju4() };
    if (values.juju !== "3.6" && values.juju !== "4.0") throw new SetupError("--juju takes 3.6 or 4.0");
    const read = (file: string) =>
        parseArguments(file, charmsFile, readYaml(readTextFile(file, "the charms file"), file)[0]);
    // Slow enough that a client which reads back once does lose relations.
    const delays = { consume: 20, register: 150, mirror: 100, die: 100, start: 200 };
    const { connection } = await Simulator.start({
        version: values.juju,
        delays,
        charms: values.charms ? read(values.charms) : {},
    });
    return { connection };
}
