import type { Mutex } from "async-mutex";
import type { Keyed } from "../util/shared-read";

/** The locks that one operation has taken. It keeps them until it ends. */
export class HeldLocks {
    private readonly held = new Map<string, () => void>();

    constructor(private readonly all: Keyed<Mutex>) {}

    /** False if it was held already. */
    async take(name: string): Promise<boolean> {
        if (this.held.has(name)) return false;
        this.held.set(name, await this.all.for(name).acquire());
        return true;
    }

    releaseAll(): void {
        this.held.forEach((release) => release());
    }
}
