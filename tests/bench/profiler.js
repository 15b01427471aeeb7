/** Preloaded into a provider. At its end it writes a profile of its thread to the file that PROFILE names. */
const { writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");

if (process.argv[1]?.includes("pulumi-resource-pulumi-nodejs")) {
    const session = new Session();
    session.connect();
    session.post("Profiler.enable");
    session.post("Profiler.start");
    // This is how the engine ends a provider.
    process.on("SIGINT", () =>
        session.post("Profiler.stop", (_, { profile }) => {
            writeFileSync(process.env.PROFILE, JSON.stringify(profile));
            process.exit();
        }),
    );
}
