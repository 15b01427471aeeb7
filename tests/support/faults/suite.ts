import { Test } from "mocha";
import { stableHex } from "../../../providers/util/stable";
import { SEED } from "../seed";
import type { Subject } from "../subject";
import { bystander, OPERATIONS, rehearse, runCase } from "./harness";

/** `npm run test:faults` sets it, to a part of the tokens that it wants. */
const EVERY_POINT_OF = process.env.FAULTS;
const SAMPLE = 1;

/** Faults at a seeded sample of requests, or at all of them. */
export function faultSuite(subjects: Subject[]): void {
    for (const subject of subjects.filter(({ definition }) => definition.token.includes(EVERY_POINT_OF ?? ""))) {
        if (subject.lacks?.includes("wired")) continue;
        const { token } = subject.definition;
        describe(`${token} under faults`, function () {
            let other;

            // The cases are known only once a rehearsal has counted the requests.
            before(async () => {
                for (const operation of OPERATIONS) {
                    const cases = (await rehearse(subject, operation)).map((one) => {
                        const title = `${operation}: ${one.fault} at request ${one.at}, ${one.request}`;
                        return { one, title, lot: stableHex(`${SEED} ${token} ${title}`) };
                    });
                    const chosen =
                        EVERY_POINT_OF === undefined
                            ? cases.toSorted((a, b) => a.lot.localeCompare(b.lot)).slice(0, SAMPLE)
                            : cases;
                    for (const { one, title, lot } of chosen) {
                        const test = async function () {
                            const struck = await runCase(subject, one, parseInt(lot.at(-1), 16) % 2 === 0);
                            await other.assertUntouched();
                            if (!struck) this.skip();
                        };
                        this.addTest(new Test(`${title} (SEED=${SEED})`, test));
                    }
                }
                other = await bystander(subject);
            });

            after(() => other?.dismiss());

            it(`holds without a fault (the faults follow from SEED=${SEED})`, async () => {
                await runCase(subject, { operation: "create" }, false);
                await other.assertUntouched();
            });
        });
    }
}
