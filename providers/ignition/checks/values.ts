import { posix } from "node:path";
import type { Place } from "../places";
import type { Report } from "../report";

export function checkPath(path: string | undefined, place: Place, report: Report): void {
    if (!path) return;
    if (!path.startsWith("/")) report.error(place, "must be an absolute path");
    else if (posix.normalize(path) !== path || /.\/$/.test(path)) {
        report.error(place, 'must be a plain path, without "//", ".", ".." or a final "/"');
    }
}

export function checkLength(label: string | undefined, most: number, place: Place, report: Report): void {
    if (Buffer.byteLength(label ?? "") > most) report.error(place, `must be at most ${most} bytes long`);
}
