import { setTimeout as sleep } from "node:timers/promises";
import { MiB } from "../../util/size";
import { SECOND } from "../../util/time";
import { takesNoMemory } from "./holes";
import type { Backlog } from "./shared-stream";

const SIZE = 32 * MiB;
/** For how long in all the other readers wait for those that would fall out of the window. */
const PATIENCE = 5 * SECOND;
const PAUSE = 5;
const MOST_DROPPED = 4;

const weightOf = (chunk: Buffer) => (takesNoMemory(chunk) ? chunk.length / 1024 : chunk.length);

/** The last chunks of an image, in memory, so that volumes that start together share its unpacking. */
export class Window implements Backlog {
    private readonly chunks = new Map<number, Buffer>();
    /** Used again, since the collector would let twice the window pile up. */
    private dropped: { chunk: Buffer; end: number }[] = [];
    private start = 0;
    private end = 0;
    private weight = 0;
    private patience = PATIENCE;

    get isWhole(): boolean {
        return this.start === 0;
    }

    async keep(chunk: Buffer, readers: ReadonlySet<{ position: number }>): Promise<Buffer> {
        // Nobody can join any more, so the one reader needs no copy.
        if (!this.isWhole && readers.size === 1) {
            this.close();
            return chunk;
        }
        const copy = takesNoMemory(chunk) ? chunk : this.copyOf(chunk, readers);
        this.chunks.set(this.end, copy);
        this.end += copy.length;
        this.weight += weightOf(copy);
        for (const [position, oldest] of this.chunks) {
            if (this.weight <= SIZE) break;
            const isNeeded = () => [...readers].some((reader) => reader.position === position);
            for (; this.patience > 0 && isNeeded(); this.patience -= PAUSE) await sleep(PAUSE);
            this.chunks.delete(position);
            this.start += oldest.length;
            this.weight -= weightOf(oldest);
            if (takesNoMemory(oldest)) continue;
            this.dropped = [...this.dropped.slice(1 - MOST_DROPPED), { chunk: oldest, end: this.start }];
        }
        return copy;
    }

    at(position: number): Buffer | undefined {
        return this.chunks.get(position);
    }

    close(): void {
        this.chunks.clear();
        this.dropped = [];
    }

    private copyOf(source: Buffer, readers: ReadonlySet<{ position: number }>): Buffer {
        // A reader holds the chunk that ends at its position.
        const isHeld = (end: number) => [...readers].some(({ position }) => position === end);
        const at = this.dropped.findIndex(({ chunk, end }) => chunk.length === source.length && !isHeld(end));
        const [spare] = at < 0 ? [] : this.dropped.splice(at, 1);
        return spare?.chunk.fill(source) ?? Buffer.from(source);
    }
}
