/** Fakes a storage provisioner and CDI's upload proxy. No byte is kept. */
import { constants, createVerify } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Access } from "../access";
import { Controller } from "../controller";
import { route } from "../objects";
import { digestOf, UPLOADED } from "../script";

const NOWHERE = {
    required: {
        nodeSelectorTerms: [
            { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: ["none"] }] },
        ],
    },
};

export class Provisioner extends Controller {
    start(): void {
        void this.watch("pvc");
    }

    protected async reconcile(name: string, namespace: string) {
        const at = route("pvc", name, namespace);
        const claim = await this.server.call("GET", at);
        if (!claim) return "gone";
        const { metadata, spec, status } = claim;
        const capacity = spec.resources.requests;
        if (status.phase === "Bound") return this.setStatus(`${at}/status`, claim, { ...status, capacity });

        // A claim with a data source is for a populator to fill.
        const isAskedFor = metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] && !spec.dataSourceRef;
        const volumeName = `pvc-${metadata.uid}`;
        if (!isAskedFor || (await this.server.call("GET", `/api/v1/persistentvolumes/${volumeName}`))) return undefined;
        const { accessModes, volumeMode, storageClassName } = spec;
        return this.server.call("POST", "/api/v1/persistentvolumes", {
            metadata: { name: volumeName },
            spec: {
                ...{ capacity, accessModes, volumeMode, storageClassName },
                claimRef: { name, namespace, uid: metadata.uid },
                hostPath: { path: "/nowhere" },
                nodeAffinity: storageClassName === "remote" ? NOWHERE : undefined,
            },
        });
    }
}

/** It takes only tokens that cdi-apiserver has signed, and notes on the claim what it has received. */
export async function startUploadProxy(server: Access): Promise<string> {
    async function receive(token: string, image: Buffer): Promise<number> {
        const [header, claims = "", signature = ""] = token.split(".");
        const { data } = await server.call("GET", route("secret", "cdi-api-signing-key", "cdi"));
        const key = { key: Buffer.from(data["id_rsa.pub"], "base64"), padding: constants.RSA_PKCS1_PSS_PADDING };
        if (!createVerify("sha256").update(`${header}.${claims}`).verify(key, signature, "base64url")) return 401;
        const { name, namespace } = JSON.parse(Buffer.from(claims, "base64url").toString());
        const annotations = { [UPLOADED]: digestOf(image) };
        await server.call("PATCH", route("pvc", name, namespace), { metadata: { annotations } });
        return 200;
    }
    const { url } = await server.serve(async (request, response) => {
        const token = request.headers.authorization?.replace("Bearer ", "") ?? "";
        const status = await buffer(request)
            .then((image) => receive(token, image))
            .catch(() => 500);
        response.writeHead(status).end();
    });
    return url;
}
