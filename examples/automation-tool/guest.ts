import * as libvirt from "pulumi-confirmed/libvirt";

export interface GuestOptions {
    /** A cloud image: a path or a URL. */
    image: string;
    poolPath: string;
    /** `qemu` where the host has no KVM. */
    type: "kvm" | "qemu";
    /** Paths on the host, to boot the image without its own boot loader. */
    kernel?: string;
    initrd?: string;
}

/** A Pulumi program: one guest, with a pool and a network of its own. */
export function guest({ image, poolPath, ...machine }: GuestOptions) {
    const pool = new libvirt.Pool("short-lived", { path: poolPath });
    const network = new libvirt.Network("short-lived", { mode: "nat", subnets: ["192.168.177.0/24"] });
    const disk = new libvirt.Volume("disk", { pool, source: image });
    const domain = new libvirt.Domain("guest", {
        ...machine,
        memory: "512MiB",
        disks: [{ volume: disk }],
        interfaces: [{ network }],
        waitForAddress: true,
    });
    return { name: domain.name, address: domain.address };
}
