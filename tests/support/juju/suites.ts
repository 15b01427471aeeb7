/** The frames in which each Juju resource's tests run. */
import type { Definition } from "../../../providers/core/definition";
import { oncePerFile } from "../cleanup";
import { uniqueName } from "../driver";
import { lifecycleSuite } from "../lifecycle";
import type { Subject } from "../subject";
import {
    checkFrames,
    hasAgents,
    isReal,
    isRealJuju4,
    sharedController,
    simulated,
    type Controller,
} from "./controller";
import { setStage } from "./report";
import { subjects, subjectsOn } from "./subjects";

const juju4 = oncePerFile(() => simulated({ version: "4.0" }));

/** A controller with one new model. */
type Stage = Controller & { name: string; model: string };

const NEED_AGENTS = ["juju:Action", "juju:Ready"];

/** Juju 4 cannot change an offer, a pool or a user's name, and takes a relation that is in the way for one that is dying. */
const LACKS_ON_4: Record<string, Subject["lacks"]> = {
    "juju:Offer": ["update", "drift"],
    "juju:Integration": ["foreign"],
    "juju:StoragePool": ["update", "drift", "replace", "vanish", "foreign"],
    "juju:User": ["replace", "vanish"],
};

/** What needs a slow controller, units that run, or Juju 4. `npm run test:real` leaves it out. */
export function onTheSimulator(tests: () => void): void {
    if (isReal) return;
    describe("on the simulator", () => {
        checkFrames();
        tests();
    });
}

export function jujuLifecycle({ token }: Definition): void {
    function suite(all: Subject[], isJuju4: boolean, ...lacking: Subject["lacks"]) {
        const subject = all.find(({ definition }) => definition.token === token);
        const lacks = [...(subject.lacks ?? []), ...((isJuju4 && LACKS_ON_4[token]) || []), ...lacking];
        lifecycleSuite({ ...subject, lacks });
    }
    describe(`on Juju ${isRealJuju4 ? "4" : "3.6"}`, () => {
        checkFrames();
        if (!hasAgents && NEED_AGENTS.includes(token)) return;
        // On a real Juju 4 each case first waits for a model and its machines, so those that never ask it are left out.
        const unasked = isRealJuju4 ? (["unreachable", "elsewhere"] as const) : [];
        suite(subjects, isRealJuju4, ...unasked, ...(isReal ? (["wired"] as const) : []));
    });
    // Being unable to reach a controller is the same for every version, and slow.
    onTheSimulator(() => describe("of Juju 4.0", () => suite(subjectsOn(juju4), true, "unreachable")));
}

export const itWithAgents = hasAgents ? it : it.skip;

/** For what Juju 4 does in another way. */
export const itBefore4 = isRealJuju4 ? it.skip : it;

/** The same tests on the simulator of each version, or on the one real controller. */
export function onEachVersion(tests: (version: { isJuju4: boolean; stage(): Promise<Stage> }) => void): void {
    const versions = isReal ? [isRealJuju4] : [false, true];
    for (const isJuju4 of versions) {
        describe(`on Juju ${isJuju4 ? "4" : "3.6"}`, () => {
            const cleanups: (() => Promise<unknown>)[] = [];
            checkFrames();
            afterEach(() => Promise.allSettled(cleanups.splice(0).map((cleanup) => cleanup())));
            async function stage() {
                const controller = await (isJuju4 && !isReal ? juju4() : sharedController());
                const name = uniqueName("lab").replace("-", "-x");
                const model = await controller.operator.addModel(name);
                cleanups.push(() => controller.operator.destroyModel(model));
                return { ...controller, name, model };
            }
            tests({ isJuju4, stage });
        });
    }
}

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
    afterEach(() => set && Promise.all([set.model, set.core].map(set.operator.destroyModel)));
}
