import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cloudInitDisk } from "../../../providers/libvirt/resources/cloud-init-disk";
import { domain } from "../../../providers/libvirt/resources/domain";
import { seedImage } from "../../../providers/libvirt/first-boot/nocloud";
import { ignition } from "../../../providers/libvirt/resources/ignition";
import { network } from "../../../providers/libvirt/resources/network";
import { oncePerFile } from "../cleanup";
import { run } from "../processes";
import type { Subject } from "../subject";
import { isRoot } from "../tools/packages";
import { daemon, type Daemon } from "./daemon";
import { sharedPool, ways } from "./storage-subjects";

let subnets = 0;
/** The last numbers of the addresses that no specimen reserves. */
const freeHosts = Array.from({ length: 90 }, (_, at) => String(at + 2));

/** The first three numbers of a /24 that no other test of this file uses. */
export const newSubnet = () => `10.${100 + (++subnets >> 8)}.${subnets & 255}`;

/** Runs a `virsh` command that takes a file of XML. */
export function virshWith(host: Daemon, command: string, xml: string): Promise<string> {
    const file = path.join(host.folder, `${command}.xml`);
    writeFileSync(file, xml);
    return host.virsh(command, file);
}

/** Makes an isolated network with DHCP as an operator would, and gives its subnet's first three numbers. */
export async function addNetwork(host: Daemon, name: string, subnet = newSubnet()): Promise<string> {
    const dhcp = `<dhcp><range start="${subnet}.100" end="${subnet}.200"/></dhcp>`;
    await virshWith(
        host,
        "net-define",
        `<network><name>${name}</name><ip address="${subnet}.1" netmask="255.255.255.0">${dhcp}</ip></network>`,
    );
    await host.virsh("net-start", name);
    return subnet;
}

export const sharedNetwork = oncePerFile(async () => ({
    name: "shared",
    subnet: await addNetwork(await daemon(), "shared"),
}));

/** A file in an ISO, as another reader finds it. */
export const fileInIso = (iso: string, name: string) => run("isoinfo", ["-J", "-i", iso, "-x", `/${name}`]);

function generatedSubject(
    definition: Subject["definition"],
    argsFor: (text: string) => Record<string, unknown>,
    bytesFor: (args) => Buffer | string,
    verify: (args, file: string) => Promise<void>,
): Subject {
    return {
        definition,
        async prepare(name) {
            const { name: pool, path: directory } = await sharedPool();
            const args = { pool, connection: (await daemon()).connection, ...argsFor("first-s3cret") };
            return {
                ...(await ways()),
                args,
                instances: async () => readdirSync(directory).filter((file) => file.startsWith(name)),
                verify: (declared, outputs) => verify(declared, outputs.path),
                update: argsFor("other-s3cret"),
                replace: { name: `${name}-renamed` },
                drift: async (outputs) => writeFileSync(outputs.path, Buffer.alloc(statSync(outputs.path).size, "x")),
                vanish: async (outputs) => rmSync(outputs.path),
                async foreign() {
                    const file = path.join(directory, name);
                    writeFileSync(file, bytesFor(args));
                    return { args: { name }, snapshot: async () => [statSync(file).ino, statSync(file).mtimeMs] };
                },
                secrets: ["first-s3cret", "other-s3cret"],
            };
        },
    };
}

export const cloudInitSubject = generatedSubject(
    cloudInitDisk,
    (text) => ({ userData: `#cloud-config\npassword: ${text}\n`, metaData: { "instance-id": "one" } }),
    (args) => seedImage(args, ""),
    async ({ userData }, file) => assert.equal(await fileInIso(file, "user-data"), userData),
);

export const ignitionSubject = generatedSubject(
    ignition,
    (text) => ({ content: JSON.stringify({ ignition: { version: "3.3.0" }, passwd: { users: [{ name: text }] } }) }),
    ({ content }) => content,
    async ({ content }, file) => assert.equal(readFileSync(file, "utf8"), content),
);

const listed = async (host: Daemon, command: string, name: string) =>
    (await host.list(command, "--all", "--uuid", "--name")).filter((line) => line.includes(name));

export const networkSubject: Subject = {
    definition: network,
    async prepare(name) {
        const [host, subnet] = [await daemon(), newSubnet()];
        const reserving = (last: number) => ({
            reservations: [{ mac: "52:54:00:00:00:01", address: `${subnet}.${last}` }],
        });
        return {
            ...(await ways()),
            args: { mode: "isolated", subnets: [`${subnet}.0/24`], dhcp: reserving(5), connection: host.connection },
            instances: async () =>
                (await host.list("net-list --all --name; net-list --all --uuid")).flatMap((line, at, all) =>
                    line.startsWith(name) ? [all[at + all.length / 2]] : [],
                ),
            async verify({ dhcp, mtu }, outputs) {
                const facts = await host.virsh(
                    `net-info ${outputs.name}; net-dumpxml ${outputs.name}; net-dumpxml --inactive ${outputs.name}`,
                );
                assert.match(
                    facts,
                    new RegExp(
                        `UUID: +${outputs.uuid}\nActive: +yes\nPersistent: +yes\nAutostart: +yes\nBridge: +${outputs.bridge}`,
                    ),
                );
                const entry = `<host mac='52:54:00:00:00:01' ip='${dhcp.reservations[0].address}'/>`;
                assert.deepEqual(facts.match(/<host .*/g), [entry, entry]);
                assert.equal(facts.match(/<range /g).length, 2);
                assert.equal(facts.match(/<mtu /g)?.length, mtu && 2);
            },
            update: { dhcp: reserving(6), mtu: 1400 },
            replace: { name: `${name}-renamed` },
            drift: ({ name: drawn }) =>
                host.virsh("net-update", drawn, "delete", "ip-dhcp-host", `<host ip="${subnet}.5"/>`, "--live"),
            vanish: (outputs) => host.virsh(`net-destroy ${outputs.name}; net-undefine ${outputs.name}`),
            async foreign() {
                await addNetwork(host, name, subnet);
                return { args: { name }, snapshot: () => host.virsh(`net-info ${name}; net-dumpxml ${name}`) };
            },
        };
    },
};

/** A machine with nothing to boot, which starts in a moment and would never answer a request to shut down. */
export const BARE = { type: "qemu", memory: "32MiB", shutdownTimeout: "0" };

export const domainSubject: Subject = {
    definition: domain,
    async prepare(name) {
        const host = await daemon();
        const lan = isRoot ? await sharedNetwork() : undefined;
        const [first, second] = [0, 1].map(() => `${lan?.subnet}.${freeHosts.shift()}`);
        const at = (address: string) => [lan ? { network: lan.name, addresses: [address] } : { user: true }];
        const reserved = async () => {
            const xml = lan ? await host.virsh(`net-dumpxml ${lan.name}; net-dumpxml --inactive ${lan.name}`) : "";
            return (xml.match(/<host .*/g) ?? []).filter((line) =>
                [first, second].some((ip) => line.includes(`'${ip}'`)),
            );
        };
        return {
            ...(await ways()),
            args: { ...BARE, machine: "pc", interfaces: at(first), restart: "auto", connection: host.connection },
            instances: () => listed(host, "list", name),
            async verify({ memory, interfaces: [{ addresses }] }, outputs) {
                const facts = await host.virsh("dominfo", outputs.name);
                assert.match(facts, new RegExp(`UUID: +${outputs.uuid}\n.*\nState: +running\n`));
                if (!outputs.restartRequired)
                    assert.match(facts, new RegExp(`Max memory: +${parseInt(memory) * 1024} KiB`));
                assert.match(facts, /Persistent: +yes/);
                const entry = `<host mac='${outputs.macAddresses[0]}' ip='${addresses?.[0]}'/>`;
                assert.deepEqual(await reserved(), lan ? [entry, entry] : []);
            },
            update: { memory: "48MiB", interfaces: at(second) },
            replace: { name: `${name}-renamed` },
            drift: (outputs) => host.virsh(`destroy ${outputs.name}; setmaxmem ${outputs.name} 64M --config`),
            vanish: (outputs) => host.virsh(`destroy ${outputs.name}; undefine ${outputs.name}`),
            async foreign() {
                const nic = lan
                    ? `<interface type="network"><source network="${lan.name}"/></interface>`
                    : `<interface type="user"/>`;
                const machine = `<memory unit="MiB">32</memory><os><type>hvm</type></os><devices>${nic}</devices>`;
                await virshWith(host, "define", `<domain type="qemu"><name>${name}</name>${machine}</domain>`);
                await host.virsh("start", name);
                return { args: { name }, snapshot: () => host.virsh("dumpxml", name) };
            },
            // A guest that is removed behind our back leaves its reservation.
            async dispose() {
                for (const entry of new Set(await reserved()))
                    await host.virsh("net-update", lan.name, "delete", "ip-dhcp-host", entry, "--live", "--config");
                freeHosts.push(...[first, second].map((address) => address.split(".").at(-1)));
            },
        };
    },
};
