/** A program that uploads an image, and prints for how many milliseconds its event loop was held at the longest. */
import { monitorEventLoopDelay } from "node:perf_hooks";
import { volume } from "../../providers/libvirt/resources/volume";
import { Driver } from "../support/driver";

const [uri, tiny, image] = process.argv.slice(2);

async function longestHold(source: string): Promise<number> {
    const driver = new Driver(volume, { config: { "libvirt:uri": uri } });
    const delays = monitorEventLoopDelay({ resolution: 1 });
    delays.enable();
    await driver.up({ pool: "bench", source });
    delays.disable();
    await driver.destroy();
    return delays.max / 1e6;
}

// The first upload loads the code.
void longestHold(tiny)
    .then(() => longestHold(image))
    .then(console.log);
