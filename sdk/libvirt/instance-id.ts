import { declaredInstanceId } from "../../providers/libvirt/first-boot/nocloud";
import { ConfirmedError } from "../../providers/util/errors";
import { stableHex } from "../../providers/util/stable";
import { isBag } from "../../providers/util/values";
import { whenResolved } from "../core/inputs";
import { fromDeclared } from "./declared";

function digestOf(metaData: unknown): string | undefined {
    try {
        return stableHex(declaredInstanceId(metaData as string | undefined) ?? "", 16);
    } catch (error) {
        // The disk's own check reports it.
        if (error instanceof ConfirmedError) return undefined;
        throw error;
    }
}

/**
 * A digest of a cloud-init disk's `instance-id`. It comes from that disk's inputs, so a preview knows it.
 *
 * @internal
 */
export function instanceIdOf(cloudInit: unknown): unknown {
    return fromDeclared("libvirt:CloudInitDisk", cloudInit, ({ args }) =>
        whenResolved(args.metaData, (metaData) =>
            isBag(metaData)
                ? whenResolved(metaData["instance-id"], (id) => digestOf({ "instance-id": id }))
                : digestOf(metaData ?? undefined),
        ),
    );
}
