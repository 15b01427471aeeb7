import assert from "node:assert/strict";
import path from "node:path";
import { Stack } from "../../../support/engine";
import { daemon } from "../../../support/libvirt/daemon";
import { newKey, Sshd } from "../../../support/libvirt/remote-ssh";
import { issue } from "../../../support/libvirt/remote-tls";
import { manifest } from "../../../support/package";
import { ROOT } from "../../../support/paths";
import { freePort, run, tryRun } from "../../../support/processes";

describe("doctor for a remote libvirt host", () => {
    let stack: Stack;
    beforeEach(async () => (stack = await Stack.create({ program: "" })));

    const inProject = () => ({ cwd: path.join(stack.home, "init"), env: stack.env });
    const set = (key: string, input: string, ...flags: string[]) =>
        run(stack.binary, ["config", "set", "--stack=test", "--path", ...flags, key], { ...inProject(), input });

    async function doctor(): Promise<string> {
        const cli = path.join(ROOT, manifest.bin["pulumi-confirmed"]);
        const { code, output } = await tryRun(
            process.execPath,
            [cli, "doctor", "libvirt", "--stack=test"],
            inProject(),
        );
        return `${code} ${output}`;
    }

    it("leads from an unknown host key and a refused login to a working connection @long", async () => {
        const sshd = await Sshd.start(await daemon());
        await set("libvirt:uri", sshd.uri(), "--plaintext");
        await set("libvirt:ssh.configFile", "/dev/null");
        await set("libvirt:ssh.privateKey", (await newKey()).text, "--secret");
        const [, fingerprint] = /^1 libvirt +failed: the host key of .* is not known: .*?(SHA256:[\w+/]+)/.exec(
            await doctor(),
        );

        await set("libvirt:ssh.hostKey", fingerprint, "--plaintext");
        assert.match(await doctor(), /^1 libvirt +failed: .* refused the SSH login of .* Tried: ssh\.privateKey/);

        await set("libvirt:ssh.privateKey", sshd.key.text, "--secret");
        assert.match(await doctor(), /^0 libvirt +ok: libvirt \d/);
    });

    it("names an expired certificate", async () => {
        await set("libvirt:uri", `qemu+tls://127.0.0.1:${await freePort()}/system`, "--plaintext");
        await set("libvirt:tls.caCert", (await issue("old-ca", undefined, -1)).cert, "--plaintext");
        assert.match(await doctor(), /^1 libvirt +failed: the CA certificate \(tls\.caCert\) expired on .* Renew it/);
    });
});
