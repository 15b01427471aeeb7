import type { Query } from "../../core/catalog";
import { GiB, KiB } from "../../util/size";
import * as z from "../../util/zod";
import type { Libvirt } from "../client/client";
import * as host from "../client/rpc/host";
import { connection } from "../connection";
import { system } from "../system";
import { Xml } from "../xml";

export const getHostInputs = z.strictObject({ connection });

const SAMPLE = {
    hostname: "host.example",
    libvirtVersion: "10.0.0",
    hypervisorVersion: "8.2.2",
    architecture: "x86_64",
    cpuModel: "Skylake-Server",
    cpus: 16,
    sockets: 1,
    coresPerSocket: 8,
    threadsPerCore: 2,
    numaNodes: 1,
    memory: 64 * GiB,
    freeMemory: 48 * GiB,
};

export const getHost: Query<z.output<typeof getHostInputs>, typeof SAMPLE, Libvirt> = {
    token: "libvirt:getHost",
    system,
    inputs: getHostInputs,
    async read(libvirt) {
        const node = await libvirt.call(host.nodeInfo);
        const cpu = Xml.parse(await libvirt.call(host.capabilities)).find("host/cpu");
        return {
            hostname: await libvirt.call(host.hostname),
            libvirtVersion: host.formatVersion(await libvirt.call(host.libvirtVersion)),
            hypervisorVersion: host.formatVersion(await libvirt.call(host.hypervisorVersion)),
            architecture: cpu?.text("arch") ?? "",
            cpuModel: cpu?.text("model") ?? "",
            cpus: node.cpus,
            // libvirt counts sockets per NUMA node.
            sockets: node.nodes * node.sockets,
            coresPerSocket: node.cores,
            threadsPerCore: node.threads,
            numaNodes: node.nodes,
            memory: node.memoryKiB * KiB,
            freeMemory: await libvirt.call(host.freeMemory),
        };
    },
    sample: () => SAMPLE,
};
