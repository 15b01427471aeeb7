/** Real Talos nodes on a bridge that leads nowhere. Only for a process that `isolated` has started. */
import { once } from "node:events";
import {
    chmodSync,
    chownSync,
    constants,
    copyFileSync,
    readdirSync,
    readFileSync,
    rmdirSync,
    writeFileSync,
} from "node:fs";
import { networkInterfaces } from "node:os";
import path from "node:path";
import { mapValues } from "../../../../providers/util/values";
import { atEnd, scratchFolder } from "../../cleanup";
import { run, until } from "../../processes";
import { SetupError } from "../../tools/cache";
import { isRoot } from "../../tools/packages";
import { ownedFolder, RealNode, USERS } from "./node";
import { installRealNodes } from "./programs";
import { registryOf } from "./registry";

const REGISTRY_PORT = 5000;

/** The command line that runs a command in network, mount and process namespaces of its own. */
export function isolated(...command: string[]): [string, string[]] {
    if (!isRoot) throw new SetupError("The real Talos nodes need root, for their namespaces.");
    return ["unshare", ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", ...command]];
}

function cgroupRoot(): string {
    const mountPoint = /^\S+ (\S+) cgroup2 /m.exec(readFileSync("/proc/mounts", "utf8"))?.[1];
    if (!mountPoint) throw new SetupError("The real Talos nodes need cgroup v2.");
    return mountPoint;
}

function removeCgroup(folder: string): true {
    for (const entry of readdirSync(folder, { withFileTypes: true }))
        if (entry.isDirectory()) removeCgroup(path.join(folder, entry.name));
    rmdirSync(folder);
    return true;
}

export class RealSite {
    readonly prefix = "10.5.0.";
    readonly gateway = `${this.prefix}1`;
    readonly bridge = "talos";
    readonly folder = scratchFolder("talos");
    readonly nodes: RealNode[] = [];
    /** The program that boots a node, and what a node's file system holds. */
    machine: string;
    files: Record<string, string>;
    private readonly cgroup = path.join(cgroupRoot(), path.basename(this.folder));

    static async start(count: number): Promise<RealSite> {
        if (Object.keys(networkInterfaces()).some((name) => name !== "lo"))
            throw new SetupError(
                "Real Talos nodes run only in a network of their own: use `npm run test:real -- talos`.",
            );
        const site = new RealSite();
        await site.build();
        for (let made = 0; made < count; made++) site.addNode();
        return site;
    }

    /** The API server of the first node. */
    get clusterEndpoint(): string {
        return `https://${this.nodes[0].host}:6443`;
    }

    /** What every config needs here, where there is no time server, discovery service or other registry. */
    get patches(): object[] {
        const mirror = { endpoints: [`http://${this.gateway}:${REGISTRY_PORT}`], skipFallback: true };
        const machine = { time: { disabled: true }, registries: { mirrors: { "*": mirror } } };
        return [{ machine, cluster: { discovery: { enabled: false } } }];
    }

    addNode(): RealNode {
        const node = new RealNode(this, 11 + this.nodes.length);
        this.nodes.push(node);
        node.powerOn();
        return node;
    }

    /** One that the node may divide further. */
    cgroupFor(name: string): string {
        const folder = ownedFolder(this.cgroup, name);
        for (const file of ["cgroup.procs", "cgroup.subtree_control", "cgroup.threads"])
            chownSync(path.join(folder, file), USERS.FirstID, USERS.FirstID);
        return folder;
    }

    private async build(): Promise<void> {
        const { machine, files, images } = await installRealNodes();
        this.machine = this.share(machine);
        this.files = mapValues(files, (file) => this.share(file));

        const ip = (words: string) => run("ip", words.split(" "));
        await ip("link set lo up");
        await ip(`link add ${this.bridge} address 02:00:00:00:00:01 type bridge`);
        atEnd(() => ip(`link delete ${this.bridge}`));
        await ip(`address add ${this.gateway}/24 dev ${this.bridge}`);
        await ip(`link set ${this.bridge} up`);
        const registry = registryOf(images).listen(REGISTRY_PORT, this.gateway);
        await once(registry, "listening");
        atEnd(() => registry.close().closeAllConnections());

        ownedFolder(this.cgroup);
        atEnd(async () => {
            await Promise.all(this.nodes.map((node) => node.powerOff()));
            writeFileSync(path.join(this.cgroup, "cgroup.kill"), "1");
            await until("the nodes' processes to end", () => removeCgroup(this.cgroup));
        });
    }

    /** A copy that the nodes' users can read, and cannot change. */
    private share(file: string): string {
        const copy = path.join(this.folder, path.basename(file));
        copyFileSync(file, copy, constants.COPYFILE_FICLONE);
        chmodSync(copy, 0o755);
        return copy;
    }
}
