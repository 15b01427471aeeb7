/** A small site on each system, made as its own tool would make it. Each has a `dump` that shows any change. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { generateTalosconfig } from "../../providers/talos/config/talosconfig";
import { writeDocuments } from "../../providers/talos/config/documents";
import { scratchFolder } from "./cleanup";
import { uniqueName } from "./driver";
import { CANARY } from "./histories/world";
import { sharedController } from "./juju/controller";
import { stackConfig } from "./juju/scale";
import { sharedCluster } from "./kubevirt/cluster";
import { machineSpec, route, volumeSpec } from "./kubevirt/objects";
import { Daemon } from "./libvirt/daemon";
import { virshWith } from "./libvirt/guest-subjects";
import { until } from "./processes";
import { bootstrapByHand, bundle, startSite } from "./talos/fixtures";
import { parseConfig } from "./talos/simulator/config";
import { fileOf, talosctl } from "./talos/talosctl";
import { isRoot } from "./tools/packages";

export const ODD_NAMES = ["class", 'it\'s "${x}" `y`', "дані диск", "2nd"];

export async function libvirtSite() {
    const host = await Daemon.start();
    const [directory] = [await host.addPool("images"), await host.addPool("backup")];
    const make = (pool: string, name: string, ...more: string[]) =>
        host.virsh("vol-create-as", pool, name, "2M", ...more);
    await make("images", "base.qcow2", "--format=qcow2");
    await make("images", "web.qcow2", "--format=qcow2", "--backing-vol=base.qcow2", "--backing-vol-format=qcow2");
    for (const name of ["data", ...ODD_NAMES]) await make("images", name);
    await make("backup", "data");
    if (isRoot) {
        await virshWith(
            host,
            "net-define",
            `<network><name>lab</name><forward mode="nat"/><domain name="lab.example"/><ip address="10.71.0.1" netmask="255.255.255.0">
            <dhcp><range start="10.71.0.100" end="10.71.0.150"/><host mac="52:54:00:00:00:07" ip="10.71.0.7"/></dhcp></ip></network>`,
        );
        await host.virsh("net-start", "lab");
    }
    const guest = (name: string, devices: string) =>
        virshWith(
            host,
            "define",
            `<domain type="qemu"><name>${name}</name><memory unit="MiB">32</memory><vcpu>2</vcpu><os><type>hvm</type></os><devices>${devices}</devices></domain>`,
        );
    await guest(
        "web",
        `<disk type="file"><driver type="qcow2"/><source file="${directory}/web.qcow2"/><target dev="vda" bus="virtio"/></disk>
        <disk type="volume"><driver type="raw"/><source pool="images" volume="data"/><target dev="sda" bus="sata"/></disk>
        <disk type="file" device="cdrom"><target dev="hdc" bus="ide"/></disk>
        <interface type="${isRoot ? "network" : "user"}"><source network="lab"/><mac address="52:54:00:00:00:07"/></interface>
        <graphics type="vnc" passwd="${CANARY.slice(0, 8)}"><listen type="none"/></graphics>`,
    );
    await guest("new", "");
    await host.virsh("start", "web");
    const dump = async () =>
        (
            await host.virsh(
                `list --all; dumpxml --inactive --security-info web; dumpxml new; pool-list --all; vol-list images; ${isRoot ? "net-dumpxml lab" : "uri"}`,
            )
        ).replace(/\s*<metadata>[^]*?<\/metadata>/g, "");
    return { host, dump, config: { "libvirt:uri": host.uri } };
}

export async function jujuSite() {
    const { operator, connection } = await sharedController();
    const names = [uniqueName("core"), uniqueName("apps")].map((name) => name.replace("-", "-x"));
    const [core, apps] = [await operator.addModel(names[0]), await operator.addModel(names[1])];
    const [url, user] = [`admin/${names[0]}.db`, uniqueName("ana")];
    await operator.deploy(core, "db", "postgresql-k8s");
    await operator.deploy(apps, "web", "hydra", 2);
    await operator.deploy(core, "class", "hydra");
    await operator.call(apps, "Application.SetConfigs", {
        Args: [{ application: "web", generation: "", config: { workers: "3", trust: "true" }, "config-yaml": "" }],
    });
    await operator.call(core, "ModelConfig.ModelSet", { config: { "ftp-proxy": `ftp://me:${CANARY}@proxy.example` } });
    await operator.integrate(core, "db", "class");
    await operator.offer(core, "db", "db", "database");
    await operator.consume(apps, url);
    await operator.integrate(apps, "web", "db");
    await operator.call(core, "Spaces.CreateSpaces", {
        spaces: [{ "space-tag": "space-internal", cidrs: ["192.0.2.0/24"], public: false }],
    });
    await operator.call(core, "Storage.CreatePool", {
        pools: [{ name: "fast", provider: "tmpfs", attrs: { tier: "1" } }],
    });
    await operator.addUser(user);
    const grant = { action: "grant", "user-tag": `user-${user}` };
    await operator.call("", "ModelManager.ModifyModelAccess", {
        changes: [{ ...grant, access: "write", "model-tag": `model-${apps}` }],
    });
    await operator.call("", "ApplicationOffers.ModifyOfferAccess", {
        changes: [{ ...grant, access: "consume", "offer-url": url }],
    });
    const content = { data: { token: Buffer.from(`${CANARY}-token`).toString("base64") } };
    const { results } = await operator.call(apps, "Secrets.CreateSecrets", {
        args: [{ "owner-tag": "", label: "api", content }],
    });
    await operator.call(apps, "Secrets.GrantSecret", { uri: results[0].result, label: "", applications: ["web"] });
    await until("the relation to register", async () => (await operator.showOffer(url)).connections?.length);
    const dump = () =>
        Promise.all(
            [core, apps].map(async (model) => {
                const { applications, relations } = await operator.status(model);
                const units = Object.values<{ charm; units }>(applications).map(({ charm, units }) => [
                    charm,
                    Object.keys(units ?? {}),
                ]);
                return [units, relations.map(({ id }) => id), await operator.call(model, "ModelConfig.ModelGet")];
            }),
        );
    return { names, uuids: [core, apps], url, user, dump, config: stackConfig(connection) };
}

export async function kubevirtSite() {
    const cluster = await sharedCluster();
    const namespace = uniqueName("site");
    const create = (at: string, object: object) =>
        cluster.server.call("POST", `${at}?fieldManager=kubectl-create`, object);
    await create("/api/v1/namespaces", { metadata: { name: namespace } });
    const volume = {
        apiVersion: "cdi.kubevirt.io/v1beta1",
        kind: "DataVolume",
        metadata: { name: "data" },
        spec: volumeSpec(),
    };
    await create(route("dv", "", namespace), volume);
    const spec = machineSpec(({ spec, instance, domain }) => {
        spec.dataVolumeTemplates = [{ metadata: { name: "own" }, spec: volumeSpec() }];
        domain.devices.disks.push({ name: "seed", disk: { bus: "virtio" } });
        instance.volumes = [
            { name: "root", dataVolume: { name: "own" } },
            { name: "scratch", dataVolume: { name: "data" } },
            { name: "seed", cloudInitNoCloud: { userData: `#cloud-config\npassword: ${CANARY}\n` } },
        ];
    });
    const metadata = { name: "web", labels: { "example.com/tier": "front" } };
    await create(route("vm", "", namespace), { apiVersion: "kubevirt.io/v1", kind: "VirtualMachine", metadata, spec });
    await until("the guest to run", async () => (await cluster.get("vm", "web", namespace)).status?.ready);
    async function dump() {
        const objects = await Promise.all((["dv", "vm", "vmi"] as const).map((kind) => cluster.list(kind, namespace)));
        return objects.flat().map(({ metadata: { uid, labels }, spec }) => ({ uid, labels, spec }));
    }
    return { cluster, namespace, dump, config: { "kubernetes:kubeconfig": cluster.connection.kubeconfig } };
}

/** A control plane and two workers with `talosctl`'s own configs, to the contract before their version's. */
export async function talosSite({ installer = "v1.12.6" } = {}) {
    const site = await startSite(3, { delay: 0, bootsFrom: "disk", version: "v1.12.6" });
    const secrets = await fileOf(writeDocuments([bundle]));
    const auth = { "registry.example": { auth: { username: "me", password: CANARY } } };
    const shared = {
        machine: { sysctls: { "vm.swappiness": "10" }, registries: { config: auth } },
        cluster: { network: { podSubnets: ["10.9.0.0/16"] } },
    };
    for (const [at, node] of site.nodes.entries()) {
        const own = {
            machine: {
                network: { hostname: `node-${at}` },
                install: { disk: "/dev/sda" },
                ...(at === 2 && { nodeLabels: { gpu: "yes" } }),
            },
        };
        const text = await talosctl(
            ...["gen", "config", "home", site.clusterEndpoint, "--with-secrets", secrets, "--talos-version=v1.11"],
            ...[
                "--kubernetes-version=1.34.1",
                `--install-image=ghcr.io/siderolabs/installer:${installer}`,
                "--output=-",
            ],
            ...[
                `--output-types=${at === 0 ? "controlplane" : "worker"}`,
                ...[shared, own].map((patch) => `--config-patch=${JSON.stringify(patch)}`),
            ],
        );
        node.firstConfig(parseConfig(text));
        await until("the node to boot", () => node.started);
    }
    await bootstrapByHand(site.nodes[0]);
    const talosconfig = path.join(scratchFolder("talos"), "config");
    writeFileSync(
        talosconfig,
        generateTalosconfig({ clusterName: "home", secrets: bundle, endpoints: [site.nodes[0].address] }),
    );
    const dump = async () => site.nodes.map(({ bootId, active }) => [bootId, active.text]);
    return { site, talosconfig, dump, workers: site.nodes.slice(1).map(({ address }) => address), config: {} };
}
