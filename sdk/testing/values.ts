import * as pulumi from "@pulumi/pulumi";

/** The value of an output, or of a structure that holds some. It rejects if a resource behind it has failed. */
export function valueOf<T>(value: T): Promise<pulumi.Unwrap<T>> {
    // `apply` would never call back for a failed or unknown value, and the test would hang.
    return (pulumi.output(value) as unknown as { promise(): Promise<pulumi.Unwrap<T>> }).promise();
}
