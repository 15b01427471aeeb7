import type * as pulumi from "@pulumi/pulumi";
import { NOT_KNOWN, peek } from "../core/inputs";

/** The value of an output, or of a structure that holds some. It rejects if a resource behind it has failed. */
export async function valueOf<T>(value: T): Promise<pulumi.Unwrap<T>> {
    const seen = await peek(value);
    return (seen === NOT_KNOWN ? undefined : seen) as pulumi.Unwrap<T>;
}
