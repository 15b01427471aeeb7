/** The logic of a wait. cloud-init's files are written by hand here; `tests/real/libvirt` runs the real one. */
import assert from "node:assert/strict";
import { Deployment } from "../../../providers/core/deployment";
import type { Driver } from "../../support/driver";
import type { GuestStage } from "../../support/libvirt/guest-stage";
import { BARE } from "../../support/libvirt/guest-subjects";
import { readySubject, sharedGuest } from "../../support/libvirt/ready-subject";
import { newKey, privateHome, Sshd } from "../../support/libvirt/remote-ssh";
import { lifecycleSuite } from "../../support/lifecycle";
import { until } from "../../support/processes";

lifecycleSuite(readySubject);

describe("libvirt.Ready", () => {
    let stage: GuestStage, domain: string, sh: (script: string) => Promise<string>;
    before(async () => ({ stage, name: domain, sh } = await sharedGuest()));

    const brief = () => stage.ready({ timeouts: { create: 4000 } });
    const write = (file: string, text: string) =>
        sh(`mkdir -p $(dirname ${file}); cat > ${file} <<'END'\n${text}\nEND`);
    const report = (name: string, v1: object) => write(`/run/cloud-init/${name}.json`, JSON.stringify({ v1 }, null, 1));

    it("runs the command until it succeeds", async () => {
        await stage.ready().up({ domain, command: "echo try >> /tries; [ $(wc -l < /tries) -ge 2 ]" });
        assert.equal(await sh("cat /tries"), "try\ntry");
    });

    it("runs again for a new trigger or system, and never in a preview, on refresh or for a stopped guest", async () => {
        const [wait, runs] = [stage.ready(), () => sh("wc -l < /runs")];
        const args = { domain, command: "echo >> /runs", triggers: [1], guest: { system: "a", isStopped: false } };
        await wait.up(args);
        await wait.refresh();
        assert.equal(await wait.foresee({ ...args, triggers: [2] }), "will wait for the command");
        assert.equal(await wait.up({ ...args, connection: stage.host.connection }), "update");
        await wait.up({ ...args, guest: { system: "b", isStopped: true } });
        assert.equal(await runs(), "1");
        await wait.up(args);
        await wait.up({ ...args, triggers: [2] });
        assert.equal(await runs(), "3");
    });

    it("shows the last status and output at a timeout, and still owes the wait after a refresh", async () => {
        const [wait, args] = [brief(), { domain, command: 'echo "it\'s $((6 * 7))" >&2; [ -e /mended ] || exit 3' }];
        await assert.rejects(
            wait.up(args),
            /timed out.*the command exits with 3\.\nIts last output:\n {2}\| it's 42\n/,
        );
        await wait.refresh();
        await sh("touch /mended");
        assert.deepEqual([await wait.up(args), await wait.up(args)], ["update", "same"]);
    });

    describe("for cloud-init", () => {
        beforeEach(() => sh("rm -rf /run/cloud-init /run/systemd"));
        const args = () => ({ domain, cloudInit: true });

        it("fails at once where there is none, or it is disabled", async () => {
            await assert.rejects(stage.ready().up(args()), /the guest has no cloud-init/);
            await write("/run/cloud-init/disabled", "");
            await assert.rejects(stage.ready().up(args()), /cloud-init is disabled/);
        });

        it("outwaits the reboot that it asks for, warns of recoverable errors, and only then runs the command", async () => {
            await report("status", {
                stage: null,
                init: { errors: [], recoverable_errors: { WARNING: ["an old key"] } },
            });
            await report("result", { datasource: "DataSourceNoCloud", errors: [] });
            await write("/run/systemd/shutdown/scheduled", "");
            const [wait, both] = [brief(), { ...args(), command: "touch /after" }];
            await assert.rejects(wait.up(both), /cloud-init has asked for a reboot/);
            assert.equal(await sh("ls /after; rm -r /run/systemd"), "");
            await wait.up(both);
            assert.match(wait.printed.join(), /^warning: .*cloud-init: an old key$/);
            assert.equal(await sh("ls /after"), "/after");
        });

        it("fails with its errors and the end of its output, with the first-boot data's secrets masked", async () => {
            const deployment = new Deployment(() => undefined);
            const userData = {
                chpasswd: { list: "root:open sesame" },
                packages: ["ngnix"],
                runcmd: ["join abcdef012345"],
            };
            await stage.seed({ deployment }).up({ pool: stage.pool, userData });
            await write("/var/log/cloud-init-output.log", "open sesame\n+ join abcdef012345\nE: no package ngnix");
            await report("status", { stage: null });
            await report("result", { errors: ["('scripts-user', RuntimeError('1 failures'))"] });
            await assert.rejects(
                stage
                    .ready({ deployment })
                    .up(args())
                    .finally(() => deployment.close()),
                /cloud-init has failed: \('scripts-user'.*\n.*\n {2}\| \[secret\]\n {2}\| \+ join \[secret\]\n {2}\| E: no package ngnix\n/,
            );
        });
    });

    /** The tiny guest has no sshd, so one on loopback stands in for it. */
    describe("over SSH", () => {
        let sshd: Sshd;
        before(async () => (privateHome(), (sshd = await Sshd.start(stage.host))));
        const login = (more: object, wait: Driver = stage.ready()) => {
            const ssh = { host: "127.0.0.1", port: sshd.port, user: sshd.user, privateKey: sshd.key.text, ...more };
            return wait.up({ domain, command: '[ -n "$SSH_CONNECTION" ]', ssh });
        };
        const tell = (key: { publicKey: string }) => write("/etc/ssh/ssh_host_ecdsa_key.pub", key.publicKey);

        it("logs in only to a host whose key was given, read through the agent, or waived", async () => {
            const stranger = await newKey("ecdsa");
            await assert.rejects(login({ hostKey: stranger.fingerprint }), /but ssh.hostKey is/);
            await tell(stranger);
            await assert.rejects(login({}, brief()), /none of those that the guest agent read/);
            assert.equal(sshd.count(/Accepted publickey/), 0);
            await tell(sshd.hostKeys.ecdsa);
            for (const way of [{}, { hostKey: sshd.hostKeys.ed25519.fingerprint }, { acceptAnyHostKey: true }])
                await login(way);
            await until("three logins", () => sshd.count(/Accepted publickey/) === 3);
        });

        it("is named as the way round an agent that forbids commands", async () => {
            await write("/etc/qemu/qemu-ga.conf", "[general]\nblock-rpcs=guest-exec,guest-file-open");
            await sh("(sleep 2; killall qemu-ga; sleep 1; run-agent) < /dev/null > /dev/null 2>&1 &");
            const never = { domain, command: "false" };
            await assert.rejects(stage.ready().up(never), /the guest agent forbids it .*Give ssh/);
            await assert.rejects(login({}), /host key cannot be read.*Give ssh.hostKey/);
            await login({ hostKey: sshd.hostKeys.ed25519.fingerprint });
        });
    });

    it("says that a guest is missing, stopped, or without a channel for the agent", async () => {
        const [guest, args] = [stage.domain(), { ...BARE, name: "bare", guestAgent: false }];
        const waiting = () => stage.ready().up({ domain: "bare", cloudInit: true });
        await assert.rejects(waiting(), /there is no domain "bare"/);
        await guest.up({ ...args, running: false });
        await assert.rejects(waiting(), /the guest is stopped/);
        await guest.up(args);
        await assert.rejects(waiting(), /no channel for a guest agent/);
        await guest.destroy();
    });
});
