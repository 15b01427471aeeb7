import type { Unit } from "../fields";
import { at } from "../places";
import type { Report } from "../report";
import { escapePath, parseUnitFile } from "../systemd";

const UNIT_TYPES = "service socket device mount automount swap target path timer snapshot slice scope".split(" ");

export function checkUnits(units: Unit[], report: Report): void {
    const byName = new Map(units.map((unit) => [unit.name, unit]));
    for (const unit of units) {
        const { name = "", dropins = [] } = unit;
        if (name && !UNIT_TYPES.some((type) => name.endsWith(`.${type}`))) {
            report.error(at(unit, "name"), "must end in the unit's type, such as .service");
        }
        for (const dropin of dropins) {
            if (dropin.name && !dropin.name.endsWith(".conf")) report.error(at(dropin, "name"), "must end in .conf");
        }
        for (const unitFile of [unit, ...dropins]) {
            const { problem } = parseUnitFile(unitFile.contents);
            if (problem) report.error(at(unitFile, "contents"), problem);
        }

        const contents = unit.contents || byName.get(name.replace(/@[^@]+(?=\.\w+$)/, "@"))?.contents;
        if (
            unit.enabled &&
            contents &&
            !parseUnitFile(contents).settings.some(({ section }) => section === "Install")
        ) {
            report.warn(at(unit, "enabled"), "has no effect, since the unit has no [Install] section");
        }

        const where = mountPoint(unit);
        const expected = where && escapePath(where) + name.slice(name.lastIndexOf("."));
        if (expected && expected !== name) {
            report.warn(at(unit, "name"), `systemd refuses a unit for Where=${where} unless it is named ${expected}`);
        }
    }
}

/** The `Where=` that holds for a mount or automount unit, unless specifiers leave it open. */
export function mountPoint({ name = "", contents, dropins = [] }: Unit): string | undefined {
    if (!/\.(auto)?mount$/.test(name)) return undefined;
    const inOrder = dropins.toSorted((a, b) => ((a.name ?? "") < (b.name ?? "") ? -1 : 1));
    const where = [contents, ...inOrder.map((dropin) => dropin.contents)]
        .flatMap((text) => parseUnitFile(text).settings)
        .findLast((setting) => setting.name === "Where" && /^(Mount|Automount)$/.test(setting.section))?.value;
    return where?.includes("%") ? undefined : where;
}
