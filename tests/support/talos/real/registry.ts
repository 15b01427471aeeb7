/** A container registry that makes each image from one program. Any tag is the same image; a "missing" one is not there. */
import { createHash } from "node:crypto";
import { createServer, type Server } from "node:http";
import { readFileSync } from "node:fs";
import { unfinishedTar } from "../simulator/calls";

const OCI = "application/vnd.oci.image";
const BLOCK = 512;

export function registryOf(images: Record<string, [program: string, path: string]>): Server {
    const blobs = new Map<string, Buffer>();
    function store(content: Buffer | object, type: string) {
        const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
        const digest = `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
        blobs.set(digest, bytes);
        return { mediaType: `${OCI}.${type}`, digest, size: bytes.length };
    }
    const manifests = Object.entries(images).map(([name, [program, path]]) => {
        const tar = unfinishedTar(path, readFileSync(program), 0o755);
        const layer = store(
            Buffer.concat([tar, Buffer.alloc(3 * BLOCK - (tar.length % BLOCK || BLOCK))]),
            "layer.v1.tar",
        );
        const rootfs = { type: "layers", diff_ids: [layer.digest] };
        const config = store({ architecture: "amd64", os: "linux", config: {}, rootfs }, "config.v1+json");
        const manifest = { schemaVersion: 2, mediaType: `${OCI}.manifest.v1+json`, config, layers: [layer] };
        return { name, digest: store(manifest, "manifest.v1+json").digest };
    });
    return createServer((request, response) => {
        const [path] = request.url.split("?");
        const last = path.split("/").at(-1);
        const digest = blobs.has(last) ? last : manifests.find(({ name }) => path.includes(name))?.digest;
        if (!digest || path.includes("missing")) return void response.writeHead(404).end();
        const headers = { "docker-content-digest": digest, "content-type": `${OCI}.manifest.v1+json` };
        response.writeHead(200, { ...headers, "content-length": blobs.get(digest).length }).end(blobs.get(digest));
    });
}
