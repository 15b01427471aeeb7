import { ROOT } from "../support/paths";
import { run } from "../support/processes";
import { median, report } from "./measure";

export async function bench(): Promise<void> {
    for (const system of ["libvirt", "ignition", "talos", "juju", "kubevirt"]) {
        const program = `const time = (name) => { const at = performance.now(); require(name); return performance.now() - at; };
            const pulumi = time("@pulumi/pulumi");
            console.log(100 * time("pulumi-confirmed/${system}") / pulumi);`;
        const shares = [];
        for (let round = 0; round < 7; round++)
            shares.push(Number(await run(process.execPath, ["-e", program], { cwd: ROOT })));
        report(`importing ${system}, on top of @pulumi/pulumi`, median(shares), "%", { atMost: 15 });
    }
}
