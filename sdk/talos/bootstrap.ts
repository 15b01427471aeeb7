import type { Input, Output } from "@pulumi/pulumi";
import { bootstrap } from "../../providers/talos/resources/bootstrap";
import { ConfirmedResource } from "../core/resource";
import type { AdoptionArgs } from "./adoption";
import type { NodeArgs } from "./types";

/** The inputs of {@link Bootstrap}. */
export interface BootstrapArgs extends NodeArgs, AdoptionArgs {
    /**
     * The cluster's other control planes. The node is bootstrapped only once each has said that it has no etcd.
     * Default: none. A change writes nothing.
     */
    peers?: Input<Input<string>[] | undefined>;
    /**
     * Whether to wait until the node and every peer have joined etcd. A peer that has etcd already is then no error.
     * Default false. A change writes nothing.
     */
    waitForPeers?: Input<boolean | undefined>;
}

/**
 * The cluster's etcd, started on one control plane. It waits until the node is configured. A delete leaves etcd
 * running.
 */
export class Bootstrap extends ConfirmedResource<BootstrapArgs> {
    /** @internal */
    static override readonly definition = bootstrap;

    /** The node's address. */
    declare readonly node: Output<string>;
    /** The host names of etcd's members, when last read. */
    declare readonly members: Output<string[]>;
}
