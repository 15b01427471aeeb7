/** Bytes as they stream. A chunk may be overwritten once the next one is asked for: copy what you keep. */
export type Chunks = AsyncIterable<Buffer>;

/** The first bytes of a stream, fewer only if it ends, and the whole stream again. */
export async function peek(
    chunks: Chunks | Iterable<Buffer>,
    length: number,
): Promise<{ head: Buffer; all: Chunks; close: () => Promise<unknown> }> {
    const iterator = Symbol.iterator in chunks ? chunks[Symbol.iterator]() : chunks[Symbol.asyncIterator]();
    let head = Buffer.alloc(0);
    while (head.length < length) {
        const next = await iterator.next();
        if (next.done) break;
        head = Buffer.concat([head, next.value]);
    }
    const close = async () => iterator.return?.();
    async function* all() {
        try {
            if (head.length > 0) yield head;
            for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
        } finally {
            await close();
        }
    }
    return { head, all: all(), close };
}

/** For readers that hold on to chunks. */
export async function* copied(chunks: Chunks): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) yield Buffer.from(chunk);
}

/** A stream without its first `length` bytes. */
export async function* skipping(length: number, chunks: Chunks): Chunks {
    let left = length;
    for await (const chunk of chunks) {
        if (chunk.length > left) yield chunk.subarray(left);
        left = Math.max(0, left - chunk.length);
    }
}
