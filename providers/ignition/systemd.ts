/** Unit names and unit files, as systemd reads them. */

/** What `systemd-escape --path` gives. */
export function escapePath(path: string): string {
    const parts = path.split("/").filter((part) => part && part !== ".");
    const escape = (char: string) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
    const bytes = Buffer.from(parts.join("/")).toString("latin1");
    return bytes.replace(/^\.|[^\w:./]/g, escape).replaceAll("/", "-") || "-";
}

export interface UnitFile {
    settings: { section: string; name: string; value: string }[];
    /** Why Ignition would refuse it. */
    problem?: string;
}

const LONGEST_LINE = 2047;

export function parseUnitFile(contents = ""): UnitFile {
    const settings: UnitFile["settings"] = [];
    let section: string | undefined;
    let continued = "";
    for (const [index, written] of [...contents.split("\n"), ""].entries()) {
        const refused = (reason: string) => ({ settings, problem: `its line ${index + 1} ${reason}` });
        if (Buffer.byteLength(written) > LONGEST_LINE)
            return refused(`is over ${LONGEST_LINE} bytes. Break it with \\`);
        const trimmed = written.trim();
        if (/^[#;]/.test(trimmed)) continue;
        if (trimmed.endsWith("\\")) {
            continued += `${trimmed.slice(0, -1)} `;
            continue;
        }
        const line = (continued + trimmed).trim();
        const equals = line.indexOf("=");
        continued = "";
        if (section === undefined ? line.includes("[") : line.startsWith("[")) {
            if (!/^\[[^\]]*\]$/.test(line))
                return refused('has more than a [Section]. Write "contents: |" to keep line breaks');
            section = line.slice(1, -1);
        } else if (line && section !== undefined) {
            if (equals < 0) return refused("is not Name=value");
            settings.push({ section, name: line.slice(0, equals).trim(), value: line.slice(equals + 1).trim() });
        }
    }
    return { settings };
}
