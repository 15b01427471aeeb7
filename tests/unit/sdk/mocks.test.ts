import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import * as libvirt from "../../../sdk/libvirt";
import { setMocks, valueOf } from "../../../sdk/testing";

function storage(size = "20GiB") {
    const pool = new libvirt.Pool("lab", { path: "/srv/lab" });
    return { pool, disk: new libvirt.Volume("disk", { pool, size }) };
}

describe("testing.setMocks", () => {
    it("gives believable outputs, the same on each run", async () => {
        const run = async () => {
            await setMocks();
            const { pool, disk } = storage();
            return valueOf({ pool: pool.name, uuid: pool.uuid, path: disk.path, capacity: disk.capacity, id: disk.id });
        };
        const first = await run();
        assert.match(first.id, /^lab-[0-9a-f]{7}\/disk-[0-9a-f]{7}$/);
        assert.equal(first.path, first.id.replace(first.pool, "/srv/lab"));
        assert.equal(first.capacity, 20 * 2 ** 30);
        assert.deepEqual(await run(), first);
    });

    it("lists what was declared, also inside an apply", async () => {
        const mocks = await setMocks();
        storage().disk.path.apply(() => new libvirt.Volume("late", { pool: "lab", size: 1024 }));
        assert.deepEqual(
            (await mocks.resources("libvirt:Volume")).map(({ name }) => name),
            ["disk", "late"],
        );
        assert.deepEqual((await mocks.resource("late")).inputs, { pool: "lab", size: 1024 });
        await assert.rejects(mocks.resource("lat"), /no resource is named "lat".*libvirt:Volume::late/);
    });

    it("runs the real input checks", async () => {
        const mocks = await setMocks();
        const { message } = await mocks.failureOf(() => storage("20 gigs"));
        assert.match(message, /libvirt:Volume "disk": size: "20 gigs" is not a size/);
        await assert.rejects(
            mocks.failureOf(() => undefined),
            /did not fail/,
        );
    });

    it("fails one resource, and with it its dependants", async () => {
        const mocks = await setMocks({ failures: { lab: "no space left" } });
        const program = () => [storage(), new libvirt.Volume("elsewhere", { pool: "other", size: 1 })];
        assert.equal((await mocks.failureOf(program)).message, "no space left");
        assert.deepEqual(
            (await mocks.resources()).map(({ name }) => name),
            ["elsewhere"],
        );
    });

    it("overrides outputs by type and by name", async () => {
        await setMocks({ outputs: { "libvirt:Volume": { path: "/a", format: "raw" }, disk: { path: "/b" } } });
        const { disk } = storage();
        assert.deepEqual(await valueOf([disk.path, disk.format]), ["/b", "raw"]);
    });

    it("keeps a secret input secret", async () => {
        await setMocks();
        const pool = new libvirt.Pool("lab", { path: pulumi.secret("/srv/hidden") });
        assert.deepEqual([await pulumi.isSecret(pool.path), await pulumi.isSecret(pool.uuid)], [true, false]);
        assert.equal(await valueOf(pool.path), "/srv/hidden");
    });

    it("mocks functions and get", async () => {
        await setMocks({ outputs: { "libvirt:getHost": { cpus: 96 } } });
        assert.equal((await libvirt.getHost()).cpus, 96);
        assert.equal(await valueOf(libvirt.getVolumeOutput({ pool: "lab", name: "base" }).name), "base");
        assert.equal(await valueOf(libvirt.Volume.get("old", "lab/base").path), "/var/lib/libvirt/images/lab/base");
    });

    it("hands other packages to the user's own mocks, and sets config", async () => {
        await setMocks({
            config: { region: "north" },
            others: {
                newResource: ({ inputs }) => ({ id: "i-1", state: { ...inputs, ip: "192.0.2.9" } }),
                call: ({ token }) => ({ token }),
            },
        });
        const server = new pulumi.CustomResource("cloud:index:Server", "web", { ip: undefined });
        assert.deepEqual(await valueOf([server.id, server["ip"]]), ["i-1", "192.0.2.9"]);
        assert.deepEqual(await pulumi.runtime.invoke("cloud:index:getZone", {}), { token: "cloud:index:getZone" });
        assert.equal(new pulumi.Config().require("region"), "north");
    });
});
