import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "../cleanup";

export const header = (version = "1.7.0", variant = "fcos") => `variant: ${variant}\nversion: ${version}\n`;

/** Uses nearly every field of the newest version. It has no header, and reads the files of `sampleFiles`. */
export const EVERYTHING = readFileSync(path.join(__dirname, "everything.bu"), "utf8");

export function sampleFiles(): string {
    const folder = scratchFolder("butane");
    const write = (name: string, content: string | Buffer, mode = 0o600) => {
        mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        writeFileSync(path.join(folder, name), content, { mode });
    };
    write("motd", "Grüße\r\n".repeat(50));
    write("blob", Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)));
    write("keys.pub", "ssh-ed25519 AAAA one\r\n\r\nssh-ed25519 BBBB two\n");
    write("app.service", "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n");
    write("limits.conf", "[Service]\nLimitNOFILE=4096\n");
    write("tree/bin/run", "#!/bin/sh\n", 0o700);
    write("tree/conf/a b.conf", "a = 1\n");
    write("tree/empty", "");
    symlinkSync("/etc/localtime", path.join(folder, "tree/zone"));
    return folder;
}
