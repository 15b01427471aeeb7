import assert from "node:assert/strict";
import { UNKNOWN } from "../../../providers/util/unknown";
import { atEnd } from "../../support/cleanup";
import { uniqueName } from "../../support/driver";
import { guestStage, type GuestStage } from "../../support/libvirt/guest-stage";
import { BARE, newSubnet, virshWith } from "../../support/libvirt/guest-subjects";
import { needsRoot } from "../../support/libvirt/tiny-guest";

describe("a preview of libvirt", () => {
    let stage: GuestStage;
    before(async () => (stage = await guestStage()));

    async function running(more: object = {}) {
        const [guest, args] = [stage.domain(), { ...BARE, ...more }];
        await guest.up(args);
        atEnd(() => guest.destroy());
        return { guest, says: (edit: object) => guest.foresee({ ...args, ...edit }) };
    }

    describe("of a running guest", () => {
        let [boot, data, spare]: { volume: string }[] = [];
        let says: (edit: object) => Promise<string>;
        before(async () => {
            [boot, data, spare] = await Promise.all([1, 2, 3].map(async () => ({ volume: await stage.disk() })));
            ({ says } = await running({ disks: [boot, data] }));
        });

        it("says what waits for the next boot, or that the guest restarts for it", async () => {
            assert.equal(
                await says({ memory: "48MiB" }),
                'will leave the guest running. These wait for its next boot: "memory"',
            );
            assert.equal(await says({ memory: "48MiB", restart: "auto" }), 'will restart the guest, for "memory"');
            assert.equal(await says({ rng: false, restart: "auto" }), 'will restart the guest, for "devices/rng"');
        });

        it("names the disk that is plugged in or taken away", async () => {
            assert.match(await says({ disks: [boot, data, spare] }), /^will plug in the disk vdc on "\S+", live$/);
            assert.equal(
                await says({ disks: [boot] }),
                `will take the disk vdb on "${stage.directory}/${data.volume.split("/")[1]}" from the running guest`,
            );
            assert.match(
                await says({ disks: [boot], restart: "auto" }),
                /from the running guest may restart the guest, if it does not take the change live$/,
            );
        });

        it("says that it is shut down, or left as it is", async () => {
            assert.equal(await says({ running: false }), "will shut the guest down");
            assert.equal(await says({ description: "new" }), "will leave the guest running as it is");
        });

        it("names the harm that a value may do which is not known yet", async () => {
            assert.match(await says({ memory: UNKNOWN, restart: "auto" }), /may restart the guest$/);
            assert.match(await says({ disks: [boot, { volume: UNKNOWN }] }), /may take the old disk from the guest/);
            assert.doesNotMatch(await says({ memory: UNKNOWN }), /may/);
        });
    });

    it("names the keys of first-boot data that change, and says that a booted guest ignores them", async () => {
        const seed = stage.seed();
        const args = { pool: stage.pool, userData: { password: "first-s3cret", packages: ["vim"] } };
        await seed.up(args);
        const { guest } = await running({ cloudInit: seed.state.id });
        const said = await seed.foresee({
            ...args,
            userData: "#cloud-config\npassword: other-s3cret\npackages: [vim]",
        });
        assert.match(said, new RegExp(`^will eject it from "${guest.outputs.name}" will overwrite its content`));
        assert.match(said, /its content userData.password: changed warning: a guest that has booted ignores/);
        assert.doesNotMatch(said, /s3cret/);
        assert.match(await seed.foresee({ ...args, metaData: { "instance-id": "two" } }), /runs its first/);
        assert.match(await seed.foresee({ ...args, userData: UNKNOWN }), /^may eject it from .* may overwrite/);
    });

    it("refuses an exact adoption by the fields that differ, and writes nothing", async () => {
        const name = uniqueName("old");
        const os = `<os><type machine="pc">hvm</type></os>`;
        const parts = `<description>mine</description><memory unit="MiB">32</memory>${os}<devices><video/></devices>`;
        await virshWith(stage.host, "define", `<domain type="qemu"><name>${name}</name>${parts}</domain>`);
        const before = await stage.host.virsh("dumpxml", name);
        const adopting = (args: object) => stage.domain().up({ name, adopt: "exact", ...args });
        await assert.rejects(
            adopting({ description: "ours", vcpus: 2 }),
            /description is "mine", not "ours"; vcpus is 1/,
        );
        await assert.rejects(adopting({ running: true }), /running is false, not true/);
        await assert.rejects(adopting({ video: "none" }), /devices\/video/);
        assert.equal(await stage.host.virsh("dumpxml", name), before);
        await adopting({ description: "mine", memory: "32MiB" });
        assert.equal((await stage.host.virsh("dumpxml", name)).replace(/ *<metadata>.*<\/metadata>\n/s, ""), before);
    });

    describe("of a network", () => {
        needsRoot();

        it("says whether the change is live, restarts the network, or waits for its guests", async () => {
            const [network, subnet] = [stage.network(), newSubnet()];
            const args = { mode: "isolated", subnets: [`${subnet}.0/24`] };
            await network.up(args);
            const dns = { hosts: [{ address: `${subnet}.9`, hostnames: ["db"] }] };
            assert.equal(await network.foresee({ ...args, dns }), "will apply the change live");
            assert.match(await network.foresee({ ...args, mtu: 1400 }), /^will restart the network/);
            const { guest } = await running({ interfaces: [{ network: network.state.id }] });
            assert.match(
                await network.foresee({ ...args, mtu: 1400 }),
                new RegExp(`cut off .*"${guest.outputs.name}"`),
            );
        });
    });
});
