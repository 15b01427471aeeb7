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
    /** The number of the first line that is no section, setting or comment. */
    badLine?: number;
}

export function parseUnitFile(contents = ""): UnitFile {
    const settings: UnitFile["settings"] = [];
    let section: string | undefined;
    let continued = "";
    for (const [index, written] of [...contents.split("\n"), ""].entries()) {
        const trimmed = written.trim();
        if (/^[#;]/.test(trimmed)) continue;
        if (trimmed.endsWith("\\")) {
            continued += `${trimmed.slice(0, -1)} `;
            continue;
        }
        const line = (continued + trimmed).trim();
        const equals = line.indexOf("=");
        continued = "";
        if (line.startsWith("[")) {
            if (!line.endsWith("]")) return { settings, badLine: index + 1 };
            section = line.slice(1, -1);
        } else if (line && section !== undefined) {
            if (equals < 0) return { settings, badLine: index + 1 };
            settings.push({ section, name: line.slice(0, equals).trim(), value: line.slice(equals + 1).trim() });
        }
    }
    return { settings };
}
