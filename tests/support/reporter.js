const { reporters } = require("mocha");

/** Mocha's own list, closed by one line of counts. */
module.exports = class extends reporters.Spec {
    constructor(runner, options) {
        super(runner, options);
        process.on("exit", () => {
            const { passes, failures, pending } = runner.stats;
            console.log(`${passes} passed, ${failures} failed${pending ? `, ${pending} skipped` : ""}`);
        });
    }
};
