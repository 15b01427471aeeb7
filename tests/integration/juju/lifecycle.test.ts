import { checkFrames, isReal } from "../../support/juju/controller";
import { subjects } from "../../support/juju/subjects";
import { lifecycleSuite } from "../../support/lifecycle";

describe("Juju 3.6", () => {
    checkFrames();
    // No agent runs beside the real API server, so nothing there becomes ready.
    subjects.filter(({ definition }) => !isReal || definition.token !== "juju:Ready").forEach(lifecycleSuite);
});
