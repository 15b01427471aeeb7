/** The frames in which each Juju resource's tests run. */
import type { Definition } from "../../../providers/core/definition";
import { oncePerFile } from "../cleanup";
import { lifecycleSuite } from "../lifecycle";
import type { Subject } from "../subject";
import { checkFrames, isReal, sharedController, simulated, type Controller } from "./controller";
import { setStage } from "./report";
import { subjects, subjectsOn } from "./subjects";

const juju4 = oncePerFile(() => simulated({ version: "4.0" }));

/** Juju 4 cannot change an offer, and takes a relation that is in the way for one that is dying. */
const LACKS_ON_4: Record<string, Subject["lacks"]> = {
    "juju:Offer": ["update", "drift"],
    "juju:Integration": ["foreign"],
};

/** What needs a slow controller, units that run, or Juju 4. `npm run test:juju-real` leaves it out. */
export function onTheSimulator(tests: () => void): void {
    if (isReal) return;
    describe("on the simulator", () => {
        checkFrames();
        tests();
    });
}

export function jujuLifecycle({ token }: Definition): void {
    const among = (all: Subject[]) => all.find(({ definition }) => definition.token === token);
    describe("on Juju 3.6", () => {
        checkFrames();
        // No agent runs beside the real API server, so nothing there becomes ready.
        if (!isReal || token !== "juju:Ready") lifecycleSuite(among(subjects));
    });
    onTheSimulator(() => {
        const subject = among(subjectsOn(juju4));
        // Being unable to reach a controller is the same for every version, and slow.
        const lacks: Subject["lacks"] = [...(subject.lacks ?? []), ...(LACKS_ON_4[token] ?? []), "unreachable"];
        describe("of Juju 4.0", () => lifecycleSuite({ ...subject, lacks }));
    });
}

/** Beside the real API server no machine starts, and no charm is downloaded. */
export const itWithAgents = isReal ? it.skip : it;

/** The founding report's two models, and the arguments of an integration from one to the other. */
async function reportOn<On extends Controller>(controller: On, settleTime: string) {
    const stage = await setStage(controller);
    const toOffer = (at: number, application = "hydra") => ({
        connection: controller.connection,
        model: stage.model,
        settleTime,
        endpoints: [{ application }, { offer: stage.url(at) }],
    });
    return { ...controller, ...stage, controller, stage, settleTime, toOffer };
}

/** On a simulator of its own. */
export const staged = async (options = {}) => reportOn(await simulated(options), "0");

/** Gives each test of the suite new models on the file's controller, which may be the real one. */
export function stageEach(take: (set: Awaited<ReturnType<typeof reportOn>>) => unknown): void {
    let set;
    checkFrames();
    beforeEach(async () => take((set = await reportOn(await sharedController(), isReal ? "2s" : "0"))));
    afterEach(() => Promise.all([set.model, set.core].map(set.operator.destroyModel)));
}
