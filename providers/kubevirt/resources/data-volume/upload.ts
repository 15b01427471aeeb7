/** Sends a local image to CDI's upload proxy. */
import { createHash } from "node:crypto";
import type { Attempt, Shape } from "../../../core/attempt";
import { ConfirmedError, PassingError } from "../../../util/errors";
import { agentFor, exchange } from "../../../util/http";
import { formatSize } from "../../../util/size";
import { MINUTE } from "../../../util/time";
import type { Client } from "../../client/client";
import type { Volume } from "../../workloads/volume-status";
import { cdiSettings } from "../../workloads/cdi-config";
import { readImage, statImage, type ImageRecord } from "./image";

export interface Upload {
    path: string;
    proxyUrl?: string;
    caCert?: string;
    insecure?: boolean;
}

const TOKENS = "upload.cdi.kubevirt.io/v1beta1";
const LONGEST_SILENCE = 5 * MINUTE;

/** `onSent` is called once the last byte is out, since the reply may be lost. */
export async function uploadImage(
    client: Client,
    { metadata: { name, namespace = "" } }: Volume,
    upload: Upload,
    attempt: Pick<Attempt<Shape>, "signal" | "progress" | "conceal">,
    onSent: (image: ImageRecord) => void,
): Promise<void> {
    const file = statImage(upload.path);
    const { uploadProxyURL, uploadProxyCA } = await cdiSettings(client);
    const url = uploadUrl(upload.proxyUrl ?? uploadProxyURL);
    const { status } = await client.session.call<{ status: { token: string } }>(
        "POST",
        `/apis/${TOKENS}/namespaces/${namespace}/uploadtokenrequests`,
        {
            body: {
                apiVersion: TOKENS,
                kind: "UploadTokenRequest",
                metadata: { name, namespace },
                spec: { pvcName: name },
            },
        },
    );
    attempt.conceal(status.token);

    async function* body() {
        const hash = createHash("sha256");
        let sent = 0;
        for await (const chunk of readImage(upload.path)) {
            hash.update(chunk);
            sent += chunk.length;
            if (sent > file.size) break;
            if (sent === file.size) onSent({ ...file, sha256: hash.copy().digest("hex") });
            yield chunk;
            attempt.progress(`uploaded ${formatSize(sent)} of ${formatSize(file.size)}`);
        }
        if (sent !== file.size) throw new ConfirmedError(`the image ${upload.path} changed while it was being sent`);
    }

    const agent = agentFor(url, client.session.target.cluster["proxy-url"]);
    const reply = await exchange(url, {
        method: "POST",
        headers: {
            authorization: `Bearer ${status.token}`,
            "content-type": "application/octet-stream",
            "content-length": file.size,
        },
        body: body(),
        agent,
        ca: upload.caCert ?? (upload.proxyUrl ? undefined : uploadProxyCA),
        rejectUnauthorized: !upload.insecure,
        signal: attempt.signal,
        timeout: LONGEST_SILENCE,
        trustHint: "Give the upload proxy's CA as upload.caCert",
    }).finally(() => agent.destroy());
    if (reply.status === 200) return;
    const reason = `the upload proxy answered ${reply.status} ${reply.text.trim().slice(0, 500)}`;
    // 409: it has an image already, which the volume's phase will show.
    throw [409, 429, 502, 503, 504].includes(reply.status) ? new PassingError(reason) : new ConfirmedError(reason);
}

/** The asynchronous path answers before the image is converted, which can outlast an ingress's patience. */
function uploadUrl(proxy: string | undefined): URL {
    if (!proxy) throw new ConfirmedError("CDI names no upload proxy. Expose cdi-uploadproxy, and set upload.proxyUrl");
    const url = `${proxy.includes("://") ? "" : "https://"}${proxy.replace(/\/+$/, "")}/v1beta1/upload-async`;
    if (!URL.canParse(url)) throw new ConfirmedError(`the upload proxy "${proxy}" is not a URL`);
    return new URL(url);
}
