import { readFileSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { ConfirmedError, codeOf, messageOf } from "../util/errors";
import { decodeText, expandHome } from "../util/text";
import type { Place } from "./places";
import type { Report } from "./report";

/** The only folder that a config may read from. What cannot be read is reported, and gives nothing. */
export class FilesDir {
    constructor(
        private readonly folder: string | undefined,
        private readonly report: Report,
    ) {}

    bytes(local: string, place: Place): Buffer | undefined {
        const file = this.resolve(local, place);
        return file === undefined ? undefined : this.read(file, place);
    }

    text(local: string, place: Place): string | undefined {
        const bytes = this.bytes(local, place);
        return bytes && this.attempt(place, () => decodeText(bytes, local));
    }

    /** The real path of a local one. */
    resolve(local: string, place: Place): string | undefined {
        return this.attempt(place, () => {
            if (!this.folder) throw new ConfirmedError("local files need the filesDir option");
            const root = realpathSync(expandHome(this.folder));
            const named = path.join(root, local);
            if (!isWithin(root, named)) throw new ConfirmedError(`${local} is outside filesDir`);
            const real = realpathSync(named);
            if (!isWithin(root, real)) throw new ConfirmedError(`${local} leads outside filesDir through a link`);
            return real;
        });
    }

    /** Of a path that is known to be within. */
    read(file: string, place: Place): Buffer | undefined {
        const stats = this.attempt(place, () => statSync(file));
        if (!stats) return undefined;
        // Reading a pipe or a device might never end.
        if (!stats.isFile()) return void this.report.error(place, `${file} is not a regular file`);
        this.report.count(place, stats.size);
        return this.attempt(place, () => readFileSync(file));
    }

    attempt<T>(place: Place, work: () => T): T | undefined {
        try {
            return work();
        } catch (error) {
            const missing = codeOf(error) === "ENOENT" && (error as NodeJS.ErrnoException).path;
            return void this.report.error(place, missing ? `${missing} does not exist` : messageOf(error));
        }
    }
}

function isWithin(root: string, file: string): boolean {
    return file === root || file.startsWith(path.join(root, path.sep));
}
