import type { Input } from "@pulumi/pulumi";

/** How a running cluster is adopted. */
export interface AdoptionArgs {
    /**
     * With `"exact"`, it must exist and be as declared: any difference fails the preview and `up`, and nothing is
     * written. From then on edits apply as usual. Default false, which here means the same as `true`: a node that
     * accepts the secrets is managed and changed as declared.
     */
    adopt?: Input<boolean | "exact" | undefined>;
}
