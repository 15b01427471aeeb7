import * as command from "@pulumi/command";
import * as k8s from "@pulumi/kubernetes";
import { juju, kubevirt, libvirt, talos } from "pulumi-confirmed";

export interface SiteOptions {
    talosVersion: string;
    diskSize: string;
}

/** A Talos cluster on a libvirt guest, with a KubeVirt guest and a Juju model in it. */
export function site({ talosVersion, diskSize }: SiteOptions) {
    const pool = new libvirt.Pool("site", { path: "/var/lib/libvirt/images/site" });
    const disk = new libvirt.Volume("node", { pool, source: "metal-amd64.raw.xz", size: diskSize });
    const node = new libvirt.Domain("node", {
        memory: "8GiB",
        vcpus: 4,
        disks: [{ volume: disk }],
        interfaces: [{ network: "default" }],
        waitForAddress: true,
    });

    const { kubeconfig } = new talos.Cluster("home", { talosVersion, controlPlanes: { cp1: { node: node.address } } });

    const provider = new k8s.Provider("home", { kubeconfig });
    const namespace = new k8s.core.v1.Namespace("guests", { metadata: { name: "guests" } }, { provider });
    const guest = new kubevirt.VirtualMachine("web", {
        connection: { kubeconfig },
        metadata: { namespace: namespace.metadata.name },
        spec: {
            runStrategy: "Always",
            template: { spec: { domain: { memory: { guest: "1Gi" }, devices: {} } } },
        },
        waitForAddress: true,
    });
    new command.remote.Command("greet", { connection: { host: guest.address.apply(String) }, create: "hostname" });

    const cloud = new juju.Cloud("home", { kubeconfig });
    const credential = new juju.Credential("home", { cloud, kubeconfig });
    const model = new juju.Model("data", { cloud, credential });
    const application = new juju.Application("postgresql", { model, charm: "postgresql-k8s", trust: true });
    const offer = new juju.Offer("database", { model, application, endpoints: ["database"] });

    return { nodeAddress: node.address, kubeconfig, guestAddress: guest.address, databaseUrl: offer.url };
}
