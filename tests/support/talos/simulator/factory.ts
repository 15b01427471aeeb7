/** An Image Factory: it builds only for the schematics that were registered. */
import { createHash } from "node:crypto";
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { parse } from "yaml";
import type { Wire } from "../../faults/wire";
import { minor } from "./config";
import type { Image } from "./node";

const EMPTY = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba";
const VERSIONS = ["v1.10.9", "v1.6.6", "v1.12.6", "v1.13.9", "v1.14.0-rc.1"];
const EXTENSIONS = ["siderolabs/iscsi-tools", "siderolabs/qemu-guest-agent"];

export class SimulatedFactory {
    readonly schematics = new Map([[EMPTY, parse("customization: {}")]]);
    /** An older factory cannot be asked for a schematic. */
    isOld = false;
    /** The enterprise factory adds an owner, and so gives other ids. */
    owner = "";

    readonly server = createServer(async (request, response) => {
        const body = await text(request);
        const reply = await this.wire.carry<[number, unknown]>({
            name: `${request.method} ${request.url.split("/")[1]}`,
            readKey: request.method === "GET" ? request.url : undefined,
            send: async () => this.answer(request, body),
            cut: () => request.socket.destroy(),
            passingError: () => [503, "upstream is restarting"],
        });
        if (reply) response.writeHead(reply[0]).end(typeof reply[1] === "string" ? reply[1] : JSON.stringify(reply[1]));
    });

    constructor(private readonly wire: Wire) {}

    /** What an installer installs. Nothing if it cannot be pulled. */
    imageOf(installer: string): Image | undefined {
        const version = /:(v1\.\d+\.\d+(-rc\.\d+)?)/.exec(installer)?.[1];
        const schematic = /\/([0-9a-f]{64}):/.exec(installer)?.[1];
        return version && (!schematic || this.schematics.has(schematic)) ? { version, schematic } : undefined;
    }

    /** What is built into the UKI of an installer. */
    ukiOf(installer: string) {
        const { version, schematic } = this.imageOf(installer);
        const isSigned = installer.includes("-secureboot/");
        const args = this.schematics.get(schematic)?.customization?.extraKernelArgs ?? [];
        const platform = /\/(\w+)-installer/.exec(installer)?.[1] ?? "metal";
        return { platform, isSigned, kernelArgs: (isSigned || minor(version) >= 10 ? args : []) as string[] };
    }

    private answer({ method, url }: IncomingMessage, body: string): [number, unknown] {
        const [, area, name] = url.split("/");
        if (method === "POST" && url === "/schematics") {
            const id = createHash("sha256").update(this.owner).update(body).digest("hex");
            this.schematics.set(id, parse(body));
            return [201, { id }];
        }
        if (area === "schematics" && !this.isOld)
            return this.schematics.has(name) ? [200, this.schematics.get(name)] : [404, "schematic not found\n"];
        if (url === "/versions") return [200, VERSIONS];
        if (area !== "version") return [404, "404 page not found\n"];
        if (!VERSIONS.includes(name)) return [404, "version is not available\n"];
        return [200, EXTENSIONS.map((extension) => ({ name: extension, ref: `ghcr.io/${extension}:1.0` }))];
    }
}
