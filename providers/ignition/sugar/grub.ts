/** `grub.users`: passwords for the boot menu. */
import { asDataUrl } from "../data-url";
import type { Config } from "../fields";
import { at, generatedAt } from "../places";
import type { Report } from "../report";

/** What GRUB's script language takes as one literal word. */
const WORD = /^[^\s"'\\$;&|<>{}#,]+$/;

/** The config that the shorthand stands for. */
export function grubUsers(grub: NonNullable<Config["grub"]>, report: Report): Config {
    const { users = [] } = grub;
    if (users.length === 0) return {};
    for (const user of users) {
        for (const field of ["name", "passwordHash"] as const) {
            if (user[field] && !WORD.test(user[field])) {
                report.error(at(user, field), "must be one word, without quotes or other signs that GRUB interprets");
            }
        }
    }
    const script = [
        "# From grub.users",
        "",
        `set superusers="${users.map(({ name }) => name).join(" ")}"`,
        ...users.map(({ name, passwordHash }) => `password_pbkdf2 ${name} ${passwordHash}`),
        "",
    ];
    return generatedAt(at(grub), {
        storage: {
            filesystems: [{ device: "/dev/disk/by-label/boot", format: "ext4", path: "/boot" }],
            files: [{ path: "/boot/grub2/user.cfg", append: [asDataUrl(Buffer.from(script.join("\n")))] }],
        },
    });
}
