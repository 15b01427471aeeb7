import type { Input, Output } from "@pulumi/pulumi";
import { kubeconfig } from "../../providers/talos/resources/kubeconfig";
import { ConfirmedResource } from "../core/resource";
import type { AdoptionArgs } from "./adoption";
import type { NodeArgs } from "./types";

/** The inputs of {@link Kubeconfig}. */
export interface KubeconfigArgs extends NodeArgs, AdoptionArgs {
    /** The URL at which to reach the API server. Default: the endpoint in the node's config. Updated in place. */
    clusterEndpoint?: Input<string | undefined>;
}

/**
 * An admin's kubeconfig, once the API server answers to it. It does not wait for Ready nodes, which need a CNI. It
 * stays the same until a third of its certificate's life is left; the next `up` or `refresh` then renews it.
 */
export class Kubeconfig extends ConfirmedResource<KubeconfigArgs> {
    /** @internal */
    static override readonly definition = kubeconfig;

    /** The text of the kubeconfig. Secret. */
    declare readonly kubeconfig: Output<string>;
    /** The URL of the API server. */
    declare readonly server: Output<string>;
    /** The cluster's certificate authority, as PEM. */
    declare readonly caCertificate: Output<string>;
    /** The admin's certificate, as PEM. */
    declare readonly clientCertificate: Output<string>;
    /** The admin's key, as PEM. Secret. */
    declare readonly clientKey: Output<string>;
    /** When the admin's certificate expires, in ISO 8601. */
    declare readonly expiresAt: Output<string>;
}
