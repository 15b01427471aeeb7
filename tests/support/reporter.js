const { reporters } = require("mocha");

/** Mocha's own list, closed by one line of counts. */
module.exports = class extends reporters.Spec {
    constructor(runner, options) {
        super(runner, options);
        // The long suites would otherwise keep the reason until their end.
        runner.on("fail", (_test, error) =>
            console.log(String(error.message).slice(0, 2000).replace(/^/gm, "        ")),
        );
        process.on("exit", () => {
            const { passes, failures, pending } = runner.stats;
            console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ""}`);
        });
    }
};
