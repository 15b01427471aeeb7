import { writeFileSync } from "node:fs";
import path from "node:path";
import { run } from "../processes";
import type { Sshd } from "./remote-ssh";

/** Runs `virsh` over OpenSSH's own client, with nothing of the user's ssh config. */
export function virshOverSsh(sshd: Sshd): (...args: string[]) => Promise<string> {
    const [knownHosts, command] = [path.join(sshd.folder, "known_hosts"), path.join(sshd.folder, "ssh")];
    writeFileSync(knownHosts, sshd.knownHostsLine());
    const options = `-F /dev/null -o IdentityAgent=none -o UserKnownHostsFile=${knownHosts}`;
    writeFileSync(command, `#!/bin/sh\nexec ssh ${options} "$@"\n`, { mode: 0o755 });
    const uri = sshd.uri({ command, keyfile: sshd.key.file, no_tty: "1" });
    return (...args) => run("virsh", ["--quiet", "--connect", uri, ...args]);
}
