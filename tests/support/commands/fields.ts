import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { resourcePages } from "../field-tables";
import { ROOT } from "../paths";

/** Brings the tables on the resources' pages up to date. */
export async function main(): Promise<number> {
    for (const { page, text, current } of resourcePages().filter((one) => one.text !== one.current)) {
        mkdirSync(path.dirname(path.join(ROOT, page)), { recursive: true });
        writeFileSync(path.join(ROOT, page), current);
        console.log(`${text === undefined ? "Began" : "Updated"} ${page}`);
    }
    return 0;
}
