import type { Attempt, Shape } from "../../core/attempt";
import { SECOND } from "../../util/time";

/** A briefer wait is over before a watch would pay. */
const WATCH_AFTER = SECOND;

/** The operation that a reading is for. */
export type Waiter = Pick<Attempt<Shape>, "isWaiting" | "elapsed" | "wake">;

export const isLasting = (waiter: Waiter | undefined): waiter is Waiter =>
    !!waiter?.isWaiting && waiter.elapsed >= WATCH_AFTER;
