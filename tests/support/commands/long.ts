import { ALL_TESTS, installAllTools, LONG, mocha } from "./test";

/** The tests that `npm test` leaves out. Arguments go to mocha. */
export async function main(args: string[]): Promise<number> {
    await installAllTools();
    return mocha([...ALL_TESTS, LONG, ...args]);
}
