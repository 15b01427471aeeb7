/** terraform-provider-libvirt beside us, on the same daemon. Whole commands are timed. */
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../support/cleanup";
import { Stack } from "../support/engine";
import { Daemon } from "../support/libvirt/daemon";
import { MiB, rawImage } from "../support/libvirt/images";
import { tinyGuest } from "../support/libvirt/tiny-guest";
import { cached } from "../support/tools/cache";
import { goBuild, isRoot } from "../support/tools/packages";
import { cost, reportRatio, type Target } from "./measure";
import { terraformProject } from "./terraform";

const VERSION = "0.8.3";
const GiB = 1024 * MiB;

export function peerMirror(): Promise<string> {
    return cached(`terraform-provider-libvirt-${VERSION}`, async (mirror) => {
        const platform = `linux_${process.arch === "x64" ? "amd64" : process.arch}`;
        const folder = path.join(mirror, "peer.example/dmacvicar/libvirt", VERSION, platform);
        mkdirSync(folder, { recursive: true });
        const file = path.join(folder, `terraform-provider-libvirt_v${VERSION}`);
        await goBuild("github.com/dmacvicar/terraform-provider-libvirt", `v${VERSION}`, file);
    });
}

export async function bench(): Promise<void> {
    const host = await Daemon.start();
    const folder = scratchFolder("images", "/dev/shm");
    await host.addPool("bench", path.join(folder, "pool"));
    const preamble = `terraform {
        required_providers { libvirt = { source = "peer.example/dmacvicar/libvirt" } }
    }
    provider "libvirt" { uri = "${host.uri}" }`;

    async function compare(
        what: string,
        hcl: string,
        program: string,
        options: { all?: boolean; target?: Target } = {},
    ) {
        const terraform = await terraformProject(await peerMirror(), `${preamble}\n${hcl}`);
        const theirs = [await terraform.apply(), options.all && (await terraform.plan()), await terraform.destroy()];
        const stack = await Stack.create({ program, config: { "libvirt:uri": host.uri } });
        const ours = [
            await cost(stack, "up"),
            options.all && (await cost(stack, "up", "--refresh")),
            await cost(stack, "destroy"),
        ];
        for (const [at, command] of (options.all ? ["up", "no-op up --refresh", "destroy"] : ["up"]).entries()) {
            reportRatio(`${what}, ${command}: Terraform's time to ours`, theirs[at], ours[at].seconds, options.target);
        }
    }

    const volumes = (count: number, name: string, more: string) =>
        `resource "libvirt_volume" "${name}" {\ncount = ${count}\npool = "bench"\nname = "${name}\${count.index}"\n${more}\n}\n`;

    await compare(
        "100 empty volumes",
        volumes(100, "empty", `format = "raw"\nsize = ${MiB}`),
        `for (let at = 0; at < 100; at++) new libvirt.Volume("v" + at, { pool: "bench", format: "raw", size: "1MiB" });`,
        { all: true },
    );

    for (const [what, layout, target] of [
        ["1 GiB, dense", { size: GiB, stride: 16 * MiB, data: 16 * MiB }],
        ["1 GiB holding 96 MiB", { size: GiB, stride: 32 * MiB, data: 3 * MiB }],
        ["4 GiB holding 96 MiB", { size: 4 * GiB, stride: 128 * MiB, data: 3 * MiB }, { atLeast: 3 }],
    ] as const) {
        const source = rawImage(path.join(folder, "image"), layout);
        const program = `new libvirt.Volume("image", { pool: "bench", source: "${source}" });`;
        await compare(what, volumes(1, "image", `source = "${source}"`), program, { target });
        rmSync(source);
    }

    if (!isRoot) return console.log("(five guests: skipped, as only root can start a network)");
    const { image } = await tinyGuest();
    await compare(
        "five guests to their addresses",
        `${volumes(5, "disk", `source = "${image}"`)}
        resource "libvirt_network" "net" {
            name = "net"
            addresses = ["192.168.160.0/24"]
        }
        resource "libvirt_domain" "guest" {
            count = 5
            name = "guest\${count.index}"
            type = "qemu"
            memory = 192
            disk { volume_id = libvirt_volume.disk[count.index].id }
            network_interface {
                network_id = libvirt_network.net.id
                wait_for_lease = true
            }
        }`,
        `const network = new libvirt.Network("net", { mode: "nat", subnets: ["192.168.160.0/24"] });
        for (let at = 0; at < 5; at++) {
            const volume = new libvirt.Volume("disk" + at, { pool: "bench", source: "${image}" });
            new libvirt.Domain("guest" + at, { type: "qemu", memory: "192MiB", disks: [{ volume }], interfaces: [{ network }], waitForAddress: true });
        }`,
    );
}
