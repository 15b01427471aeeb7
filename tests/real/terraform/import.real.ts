/** Objects that the real Terraform made, taken over by its state file. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { listTerraform } from "../../../sdk/inventory";
import { peerMirror } from "../../bench/libvirt-terraform.bench";
import { terraformProject, terraformTools } from "../../bench/terraform";
import { scratchFolder } from "../../support/cleanup";
import { Stack } from "../../support/engine";
import { compileAll } from "../../support/imported";
import { Cluster } from "../../support/kubevirt/cluster";
import { machineSpec, volumeSpec } from "../../support/kubevirt/objects";
import { Daemon } from "../../support/libvirt/daemon";
import { until } from "../../support/processes";

async function roundTrip(
    stateFile: string,
    config: Record<string, string>,
    dump: () => Promise<unknown>,
    count: number,
) {
    const before = await dump();
    const { program, secrets, notes } = await listTerraform(stateFile, { config });
    assert.deepEqual(notes, []);
    await compileAll([program]);
    const stack = await Stack.create({ program: "", config: { ...config, ...secrets } });
    writeFileSync(path.join(stack.folder, "index.ts"), program);
    writeFileSync(path.join(stack.folder, "Pulumi.yaml"), "name: test\nmain: index.ts\nruntime: nodejs\n");
    assert.deepEqual((await stack.up()).changes, { create: count });
    assert.deepEqual((await stack.up("--refresh")).steps, []);
    assert.deepEqual(await dump(), before);
}

describe("import terraform", function () {
    this.timeout(1_800_000);

    it("takes over what terraform-provider-libvirt made, and restarts nothing", async () => {
        const host = await Daemon.start();
        const terraform = await terraformProject(
            await peerMirror(),
            `terraform {
                required_providers { libvirt = { source = "peer.example/dmacvicar/libvirt" } }
            }
            provider "libvirt" { uri = "${host.uri}" }
            resource "libvirt_pool" "lab" {
                name = "lab"
                type = "dir"
                target { path = "${host.newPath()}" }
            }
            resource "libvirt_volume" "base" {
                pool = libvirt_pool.lab.name
                name = "base.qcow2"
                size = 4194304
            }
            resource "libvirt_volume" "disk" {
                pool = libvirt_pool.lab.name
                name = "web.qcow2"
                base_volume_id = libvirt_volume.base.id
            }
            resource "libvirt_cloudinit_disk" "seed" {
                pool = libvirt_pool.lab.name
                name = "seed.iso"
                user_data = "#cloud-config"
            }
            resource "libvirt_network" "lab" {
                name = "lab"
                domain = "lab.example"
                addresses = ["10.72.0.0/24"]
                dns { enabled = true }
            }
            resource "libvirt_domain" "web" {
                name = "web"
                type = "qemu"
                memory = 64
                cloudinit = libvirt_cloudinit_disk.seed.id
                disk { volume_id = libvirt_volume.disk.id }
                network_interface {
                    network_id = libvirt_network.lab.id
                    addresses = ["10.72.0.5"]
                }
                graphics {
                    type = "vnc"
                    listen_type = "none"
                }
            }`,
        );
        await terraform.apply();
        const dump = async () =>
            (await host.virsh("list; dumpxml --inactive web; net-dumpxml lab; vol-list lab")).replace(
                /\s*<metadata>[^]*?<\/metadata>/g,
                "",
            );
        await roundTrip(terraform.stateFile, { "libvirt:uri": host.uri }, dump, 6);
    });

    it("takes over what Terraform's Kubernetes provider made, and restarts nothing", async () => {
        const cluster = await Cluster.start();
        const kubeconfig = path.join(scratchFolder("kubeconfig"), "config");
        writeFileSync(kubeconfig, cluster.connection.kubeconfig);
        const manifest = (name: string, apiVersion: string, kind: string, spec: object) =>
            `resource "kubernetes_manifest" "${name}" {
                manifest = jsondecode(${JSON.stringify(JSON.stringify({ apiVersion, kind, metadata: { name, namespace: "default" }, spec }))})
                computed_fields = ["metadata.annotations", "metadata.labels", "spec"]
            }`;
        const terraform = await terraformProject(
            path.join(await terraformTools(), "plugins"),
            `provider "kubernetes" { config_path = "${kubeconfig}" }
            ${manifest("data", "cdi.kubevirt.io/v1beta1", "DataVolume", volumeSpec())}
            ${manifest("web", "kubevirt.io/v1", "VirtualMachine", machineSpec())}
            resource "kubernetes_secret_v1" "login" {
                metadata { name = "login" }
                data = { password = "hunter22" }
            }`,
        );
        // It makes the VM, and then fails over what the webhook filled in.
        await assert.rejects(terraform.apply(), /inconsistent result/);
        await until("the guest to run", async () => (await cluster.get("vm", "web")).status?.ready);
        async function dump() {
            const objects = await Promise.all((["dv", "vm", "vmi"] as const).map((kind) => cluster.list(kind)));
            return objects.flat().map(({ metadata: { uid }, spec }) => ({ uid, spec }));
        }
        await roundTrip(terraform.stateFile, { "kubernetes:kubeconfig": kubeconfig }, dump, 3);
    });
});
