import type { Input } from "@pulumi/pulumi";

/** How to reach a libvirt daemon. Changing it is an update that writes nothing, as long as it leads to the same host. */
export interface Connection {
    /**
     * A libvirt URI, such as `qemu:///system`.
     * Default: the `libvirt:uri` stack config, else `LIBVIRT_DEFAULT_URI`, else `uri_default` in `libvirt.conf`,
     * else `qemu:///system`.
     */
    uri?: Input<string>;
}
