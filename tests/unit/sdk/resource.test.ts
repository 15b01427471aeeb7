import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { stableHex } from "../../../providers/util/stable";
import * as libvirt from "../../../sdk/libvirt";
import { setMocks, valueOf } from "../../../sdk/testing";

/** Runs a program under mocks, and gives what it sent the engine for each logical name. */
async function registered(program: () => unknown) {
    const mocks = await setMocks();
    const monitor = pulumi.runtime.getMonitor();
    const register = monitor.registerResource.bind(monitor);
    const requests = {};
    monitor.registerResource = (request, reply) => {
        requests[request.getName()] = {
            inputs: request.getObject().toJavaScript(),
            after: request.getDependenciesList().map((urn) => urn.split("::").at(-1)),
            declaredIn: request
                .getStacktrace()
                .getFramesList()
                .map((frame) => frame.getPc().getUri()),
            deleteFirst: request.getDeletebeforereplace(),
        };
        return register(request, reply);
    };
    program();
    await mocks.resources();
    return requests;
}

const volume = (name, args, opts?) => new libvirt.Volume(name, { size: 1, ...args }, opts);
const pool = (name, args = {}, opts?) => new libvirt.Pool(name, { path: "/srv", ...args }, opts);
const on = (host) => ({ connection: { uri: `qemu+unix:///system?socket=/${host}` } });

describe("a resource in a program", () => {
    it("depends on the resource that a plain name matches, declared earlier or later", async () => {
        const { early, late, other } = await registered(() => [
            volume("early", { pool: "lab" }),
            pool("the-pool", { name: "lab" }),
            volume("late", { pool: pulumi.output("lab"), copyOf: { pool: "lab", name: "base" } }),
            volume("the-base", { pool: "lab", name: "base" }),
            volume("other", { pool: "default" }),
        ]);
        assert.deepEqual([early.after, late.after.sort(), other.after], [["the-pool"], ["the-base", "the-pool"], []]);
    });

    it("tells where it was declared, and leaves the program's stack traces as long as they were", async () => {
        const { stackTraceLimit } = Error;
        const transformations = [() => assert.fail("a transformation of the user's")];
        const { disk } = await registered(() => {
            volume("disk", { pool: "lab" });
            assert.throws(() => volume("other", { pool: "lab" }, { transformations }), /of the user's/);
        });
        assert.ok(
            disk.declaredIn.some((uri) => uri.endsWith("resource.test.ts")),
            disk.declaredIn.join("\n"),
        );
        assert.equal(Error.stackTraceLimit, stackTraceLimit);
    });

    it("does not take a name in another pool or on another host, nor wait in a circle", async () => {
        const requests = await registered(() => [
            pool("far", { name: "lab", ...on("far") }),
            volume("foreign-base", { pool: "other", name: "base" }),
            volume("disk", { pool: "lab", backingVolume: "base", ...on("near") }),
            volume("a", { pool: "p", name: "a", copyOf: "b" }),
            volume("b", { pool: "p", name: "b", copyOf: "a" }),
        ]);
        assert.deepEqual([requests.disk.after, requests.a.after, requests.b.after], [[], ["b"], []]);
    });

    it("takes the connection of a resource passed as an input, however it is passed", async () => {
        const requests = await registered(() => {
            const lab = pool("lab", on("far"));
            volume("direct", { pool: lab });
            volume("by-output", { pool: lab.name });
            volume("promised", { pool: Promise.resolve(lab) });
            volume("own", { pool: lab, ...on("near") });
        });
        for (const name of ["direct", "by-output", "promised"])
            assert.deepEqual(requests[name].inputs.connection, on("far").connection);
        assert.deepEqual(requests.own.inputs.connection, on("near").connection);
    });

    it("is deleted before its replacement only if it cannot exist twice", async () => {
        const { drawn, fixed, lab } = await registered(() => [
            volume("drawn", { pool: "p" }),
            volume("fixed", { pool: "p", name: "x" }),
            pool("lab"),
        ]);
        assert.deepEqual([drawn.deleteFirst, fixed.deleteFirst, lab.deleteFirst], [false, true, true]);
    });

    it("has an address of its own under each parent, and passes its timeouts on", async () => {
        const addressUnder = async (type) => {
            const parent = () => new pulumi.ComponentResource(type, "group");
            const { lab } = await registered(() =>
                pool("lab", {}, { parent: parent(), customTimeouts: { create: "1m30s" } }),
            );
            assert.deepEqual([lab.inputs.__confirmed.timeouts, lab.after], [{ create: 90_000 }, []]);
            return lab.inputs.__confirmed.address;
        };
        assert.equal(await addressUnder("my:index:A"), await addressUnder("my:index:A"));
        assert.notEqual(await addressUnder("my:index:A"), await addressUnder("my:index:B"));
    });

    it("has an address that is the hash of its organization and URN", async () => {
        let urn;
        const { "my pool": lab } = await registered(() => (urn = pool("my pool").urn));
        assert.equal(lab.inputs.__confirmed.address, stableHex(`organization\n${await valueOf(urn)}`));
    });

    it("makes a secret of a source URL only if it holds credentials", async () => {
        await setMocks();
        const sources = [
            "https://images.example/a",
            "https://me:pw@images.example/a",
            pulumi.output("https://images.example/a?Signature=x"),
        ];
        const secrecy = sources.map((source, at) => pulumi.isSecret(volume(`v${at}`, { pool: "p", source })["source"]));
        assert.deepEqual(await Promise.all(secrecy), [false, true, true]);
    });

    it("refuses options that cannot work, and says what to use", async () => {
        await setMocks();
        assert.throws(() => pool("a", {}, { import: "lab", id: "lab" }), /takes no import option/);
        assert.throws(
            () => pool("a", {}, { provider: new pulumi.ProviderResource("libvirt", "p") }),
            /connection input/,
        );
        assert.throws(
            () => pool("a", {}, { customTimeouts: { delete: "5 minutes" } }),
            /customTimeouts.delete: .* not a duration/,
        );
    });

    it("knows its own kind, and leaves the caller's arguments alone", async () => {
        await setMocks();
        const args = Object.freeze({ pool: "p", size: 1 });
        const all = [pool("lab"), new libvirt.Volume("disk", args), undefined];
        assert.deepEqual(all.map(libvirt.Volume.isInstance), [false, true, false]);
        assert.equal(await valueOf(all[1]["pool"]), "p");
    });
});
