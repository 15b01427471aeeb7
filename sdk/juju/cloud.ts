import type { Input, Output } from "@pulumi/pulumi";
import { cloud } from "../../providers/juju/resources/cloud";
import { ConfirmedResource } from "../core/resource";
import type { CommonArgs } from "./common";

/** The declared state of a {@link Cloud}. */
export interface CloudArgs extends CommonArgs {
    /** Default: the logical name. Changing it recreates the cloud. */
    name?: Input<string>;
    /**
     * Such as `lxd`, `maas` or `openstack`. Default with a kubeconfig: `kubernetes`. Changing it recreates the cloud.
     */
    type?: Input<string>;
    /** A kubeconfig, as a path or as text, that gives the endpoint and the CA. Always kept secret. Changes in place. */
    kubeconfig?: Input<string>;
    /** The kubeconfig's context. Default: its current one. */
    context?: Input<string>;
    /** The API's URL. Changes in place. */
    endpoint?: Input<string>;
    /** The identity service's URL. Changes in place. */
    identityEndpoint?: Input<string>;
    /** The storage service's URL. Changes in place. */
    storageEndpoint?: Input<string>;
    /** The kinds of credential that it takes. Default for Kubernetes: all. Changes in place. */
    authTypes?: Input<Input<string>[]>;
    /** Default: one called `default`. Changes in place. */
    regions?: Input<Input<CloudRegion>[]>;
    /** PEM texts. Changes in place. */
    caCertificates?: Input<Input<string>[]>;
    /** Where a Kubernetes cluster runs, like `ec2/us-east-1`. Default `other`. Changing it recreates the cloud. */
    hostCloudRegion?: Input<string>;
    /** Add it even if its type is not compatible with the controller's own cloud. Default `false`. */
    force?: Input<boolean>;
}

/** A region of a {@link Cloud}. Its endpoints default to the cloud's. */
export interface CloudRegion {
    /** The region's name. */
    name: Input<string>;
    /** The API's URL. Changes in place. */
    endpoint?: Input<string>;
    /** The identity service's URL. Changes in place. */
    identityEndpoint?: Input<string>;
    /** The storage service's URL. Changes in place. */
    storageEndpoint?: Input<string>;
}

/** A cloud or a Kubernetes cluster that the controller can put models on. Its id is its name. */
export class Cloud extends ConfirmedResource<CloudArgs> {
    /** @internal */
    static override readonly definition = cloud;

    /** The name in Juju. */
    declare readonly name: Output<string>;
    /** The kind of cloud. */
    declare readonly type: Output<string>;
    /** The API's URL. */
    declare readonly endpoint: Output<string>;
    /** Its regions. */
    declare readonly regionNames: Output<string[]>;
}
