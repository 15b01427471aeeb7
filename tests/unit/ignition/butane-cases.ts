/** Small configs that we and Butane judge alike. Each is a body, without the header. */

const storage = (list: string, ...items: string[]) => `storage: { ${list}: [${items.map((item) => `{ ${item} }`)}] }`;
const file = (fields: string) => storage("files", `path: /etc/a, ${fields}`);
const filesystem = (fields: string) => storage("filesystems", `device: /dev/vdb, ${fields}`);
const luks = (fields: string) => storage("luks", `name: a, device: /dev/vdb, ${fields}`);
const partitions = (...items: string[]) =>
    storage("disks", `device: /dev/vdb, partitions: [${items.map((item) => `{ ${item} }`)}]`);
const unit = (fields: string) => `systemd: { units: [{ ${fields} }] }`;
const tang = "tang: [{ url: 'http://tang.example.com', thumbprint: t }]";
const mirror = "mirror: { devices: [/dev/vda, /dev/vdb, /dev/vdc] }";

/** Accepted by the newest version; older ones may ignore or refuse parts. */
export const GOOD = [
    filesystem("format: swap, with_mount_unit: true, mount_options: [pri=1]"),
    filesystem("format: none"),
    file(`contents: { source: "gs://b/o" }`),
    file(`contents: { source: "arn:aws:s3:::b/o" }`),
    file(`contents: { source: "https://example.com/a", verification: { hash: sha256-${"a".repeat(64)} } }`),
    file("contents: { inline: !!binary AP8Q }"),
    luks("clevis: { custom: { pin: other, config: '{}', needs_network: true } }"),
    luks("cex: { enabled: true }"),
    unit(`name: a.service, contents: "[Unit]\\nA=${"x".repeat(2045)}\\n"`),
    `ignition: { config: { merge: [{ inline: '{"ignition": {"version": "3.0.0"}}' }] } }`,
    `storage:
        luks: [{ name: a, device: /dev/vdb, clevis: { ${tang} } }]
        filesystems: [{ device: /dev/mapper/a, path: /var/a, format: ext4, with_mount_unit: true }]`,
    `${filesystem("path: /var/a, format: ext4, with_mount_unit: true")}\n${unit("name: var-a.mount, enabled: false")}`,
    `boot_device: { layout: aarch64, ${mirror} }`,
    `boot_device: { layout: ppc64le, ${mirror}, luks: { ${tang} } }`,
    "boot_device: { luks: { tpm2: true } }",
    "boot_device: { layout: s390x-virt, luks: { cex: { enabled: true } } }",
    `boot_device: { layout: s390x-eckd, luks: { device: /dev/dasda, ${tang} } }`,
    `boot_device: { layout: s390x-zfcp, luks: { device: /dev/sdb, ${tang} } }`,
    `boot_device: { layout: x86_64, ${mirror} }
storage:
    disks: [{ device: /dev/vda, partitions: [{ label: root-1, size_mib: 9000 }, { label: var-1 }] }]
    filesystems: [{ device: /dev/md/md-root, format: ext4 }]`,
];

/** Refused by the newest version, with what we say. */
export const BAD: [string, RegExp][] = [
    ["storage: []", /storage: must be a map/],
    ["storage: { files: { path: /a } }", /storage\.files: must be a list/],
    [file("mode: '0644'"), /mode: must be a whole number/],
    [file("mode: 010000"), /mode: must be from 0 to 07777/],
    [file("overwrite: maybe"), /overwrite: must be true or false/],
    [file("overwrite: true"), /overwrite: needs contents/],
    [file("user: { id: 1, name: a }"), /user: give an id or a name/],
    [file("contents: { inline: a, local: motd }"), /only one of source, inline and local/],
    [file("contents: { local: ../motd }"), /outside filesDir/],
    [file("contents: { local: absent }"), /absent does not exist/],
    [file("contents: { local: tree }"), /is not a regular file/],
    [file("contents: { source: 'ftp://example.com/a' }"), /one of the schemes/],
    [file("contents: { source: 'data:,a b' }"), /not a valid data URL/],
    [file("contents: { source: 'data:;base64,abc' }"), /not a valid data URL/],
    [file("contents: { source: 'arn:aws:iam:::b/o' }"), /object in S3/],
    [file("contents: { source: 's3://b/o?versionId=' }"), /empty versionId/],
    [file("contents: { source: 'http://example.com', compression: xz }"), /must be gzip/],
    [file("contents: { inline: a, http_headers: [{ name: a, value: b }] }"), /needs an http or https source/],
    [file("contents: { inline: a, verification: { hash: sha512-00 } }"), /whole digest/],
    [storage("files", "mode: 0644"), /files\[0\]: "path" is required/],
    [storage("files", "path: etc/a"), /must be an absolute path/],
    [storage("directories", "path: /etc/a/"), /must be a plain path/],
    [storage("files", "path: /a", "path: /a"), /files\[1\]: repeats storage\.files\[0\]/],
    ["storage: { files: [{ path: /a }], links: [{ path: /a, target: /b }] }", /links\[0\]: repeats storage\.files/],
    ["storage: { files: [{ path: /a/b }], links: [{ path: /a, target: /b }] }", /goes through the link \/a/],
    ["storage: { directories: [{ path: /b }], links: [{ path: /a, target: /b, hard: true }] }", /hard link/],
    [storage("links", "path: /a"), /"target" is required/],
    [storage("trees", "path: /a"), /"local" is required/],
    [storage("trees", "local: motd"), /is not a folder/],
    [storage("trees", "local: tree", "local: tree"), /already has contents/],
    [filesystem("path: /var/a"), /"format" is required/],
    [filesystem("format: zfs"), /must be one of ext4/],
    [filesystem("format: vfat, label: twelve-bytes"), /at most 11 bytes/],
    [filesystem("format: ext4, with_mount_unit: true"), /needs the filesystem's path/],
    [filesystem("format: ext4, path: /mnt/a, with_mount_unit: true"), /under \/var or \/etc/],
    [partitions("size_mib: 1"), /needs a number or a label/],
    [partitions("number: 1", "number: 1"), /repeats/],
    [partitions("number: 1, label: a", "number: 2, label: a"), /used twice/],
    [partitions("number: 1, start_mib: 1, size_mib: 9", "number: 2, start_mib: 9, size_mib: 1"), /overlaps/],
    [partitions("number: 1, should_exist: false, label: a"), /should not exist/],
    [partitions("number: 1, should_exist: false", "label: a"), /all need a number/],
    [partitions("label: 'a:b'"), /colon/],
    [partitions("number: 1, guid: 12"), /must be a GUID/],
    [storage("raid", "name: a, level: raid7, devices: [/dev/a]"), /level: must be one of/],
    [storage("raid", "name: a, level: raid0, spares: 1, devices: [/dev/a]"), /no spares/],
    [storage("raid", "name: a, level: raid1"), /"devices" is required/],
    [luks("clevis: { tang: [{ url: 'http://example.com' }] }"), /"thumbprint" is required/],
    [luks("clevis: { tang: [{ url: example.com, thumbprint: t }] }"), /http or https URL/],
    [luks("clevis: { tpm2: true, custom: { pin: sss, config: '{}' } }"), /cannot be combined/],
    [luks("clevis: { custom: { pin: sss } }"), /both pin and config/],
    [luks("cex: { enabled: true }, key_file: { inline: a }"), /cannot be combined/],
    [storage("raid", "name: a, level: raid1, devices: ['']"), /empty item/],
    [unit(`name: a.service, contents: "[Unit]\\nA=${"x".repeat(2046)}"`), /line 2 is over 2047 bytes/],
    [unit("name: a.service, contents: '[Unit] A=b [Install]'"), /keep line breaks/],
    [unit("name: app"), /unit's type/],
    [unit("name: a.service, dropins: [{ name: b }]"), /\.conf/],
    [unit('name: a.service, contents: "[Unit]\\nstray words\\n"'), /its line 2/],
    [unit("name: a.service, contents: '[Unit]', contents_local: app.service"), /only one of/],
    [
        `${unit("name: a.service, contents: '[Unit]'")}\n${storage("files", "path: /etc/systemd/system/a.service")}`,
        /also written/,
    ],
    ["passwd: { users: [{ name: a, groups: [b, b] }] }", /item 1 repeats/],
    ["kernel_arguments: { should_exist: [a], should_not_exist: [a] }", /repeats kernel_arguments\.should_exist\[0\]/],
    ["ignition: { config: { merge: [{ compression: gzip }] } }", /needs one of source/],
    ["ignition: { config: { merge: [{ inline: 'variant: fcos' }] } }", /must be Ignition JSON/],
    ["ignition: { proxy: { http_proxy: 'socks5://example.com' } }", /http or https URL/],
    ["boot_device: { layout: riscv }", /layout: must be one of/],
    ["boot_device: { layout: x86_64, mirror: { devices: [/dev/vda] } }", /two or more/],
    [`boot_device: { ${mirror} }`, /needs boot_device\.layout/],
    [`boot_device: { layout: s390x-virt, ${mirror} }`, /not possible/],
    ["boot_device: { layout: s390x-eckd, luks: { tpm2: true, device: /dev/sda } }", /such as \/dev\/dasda/],
    ["boot_device: { luks: { cex: { enabled: true } } }", /s390x/],
    ["boot_device: { luks: { device: /dev/sda } }", /encrypts nothing/],
    ["grub: { users: [{ name: a }] }", /"password_hash" is required/],
];

/** Translated by fcos 1.6.0 with a warning. */
export const DOUBTFUL: [string, RegExp][] = [
    [file("mode: 644"), /644 is decimal, and means 01204\. Write 0644/],
    [storage("directories", "path: /a, mode: 755"), /Write 0755/],
    [file("mode: 04755"), /setuid.*needs version 1\.7\.0/],
    [storage("links", "path: /a, target: /b, hard: true, user: { id: 1 }"), /target's owner/],
    [unit('name: a.service, enabled: true, contents: "[Service]\\nType=oneshot"'), /no \[Install\] section/],
    [partitions("label: root, size_mib: 9000"), /second partition "root"/],
    [partitions("label: root, number: 4, size_mib: 4000"), /at least 8192 MiB/],
    [partitions("label: root, number: 4", "label: var, number: 5"), /cannot grow/],
    [partitions("label: data"), /not found by its label/],
    [`boot_device: { ${mirror} }`, /needs boot_device\.layout/],
    ["ignition: { proxy: { https_proxy: 'http://example.com' } }", /without TLS/],
];
