/** A resource on an in-memory server, for testing the core with scripted readings and a clock that never waits. */
import type { Definition } from "../../../providers/core/definition";
import { adopt, allowDataLoss, field, secret } from "../../../providers/core/fields";
import { act, settled } from "../../../providers/core/verdict";
import { NameTakenError } from "../../../providers/util/errors";
import { size } from "../../../providers/util/size";
import * as z from "../../../providers/util/zod";
import { fakeClock } from "../../support/clocks";
import { Driver } from "../../support/driver";

export class Server {
    identity = "server-1";
    things = new Map<string, { uid: string; colour: string; ready: boolean }>();
    intents = new Map<string, string>();
    writes: string[] = [];
    /** Each is called in place of the next read or write of its kind, with the real one as its argument. */
    script: Record<string, ((real: () => unknown) => unknown)[]> = {};
    private made = 0;

    async perform(kind: string, real: () => unknown) {
        if (kind !== "read") this.writes.push(kind);
        const scripted = this.script[kind]?.shift();
        return scripted ? scripted(real) : real();
    }

    add(name: string, colour = "grey", ready = true) {
        if (this.things.has(name)) throw new NameTakenError("taken");
        this.things.set(name, { uid: `uid-${++this.made}`, colour, ready });
    }
}

type Overrides = { [Member in keyof Definition]?: Partial<Definition[Member]> };

export function thingOn(server: Server, { system, identity, recovery, sdk, ...overrides }: Overrides = {}): Definition {
    return {
        token: "test:Thing",
        noun: "thing",
        system: {
            name: "test",
            settings: () => ({}),
            connect: () => server,
            identify: async () => server.identity,
            ...system,
        },
        inputs: z.strictObject({
            name: field(z.string(), { onChange: "replace" }).optional(),
            colour: z.string().default("grey"),
            shelf: field(z.string(), { onChange: "replace" }).optional(),
            source: field(z.string(), { onChange: "discard" }).optional(),
            size: size.optional(),
            login: z.strictObject({ user: z.string(), password: secret(z.string()).optional() }).optional(),
            adopt,
            allowDataLoss,
        }),
        identity: {
            naming: { from: (logical) => logical, random: true },
            key: (want) => want.name,
            locate: (name) => ({ name }),
            uid: (seen) => seen.uid,
            ...identity,
        },
        recovery: {
            intents: {
                find: async (_, address) => server.intents.get(address),
                put: async (_, address, __, key) => void server.intents.set(address, key),
                clear: async (_, address) => void server.intents.delete(address),
            },
            ...recovery,
        },
        observe: (_, want) => server.perform("read", () => structuredClone(server.things.get(want.name))),
        judge({ name, colour }, seen) {
            const change = (kind, to) =>
                act(kind, () => server.perform(kind, () => Object.assign(server.things.get(name), to)));
            if (!seen) return act("make", () => server.perform("make", () => server.add(name, colour, false)));
            if (seen.colour !== colour) return change("paint", { colour });
            return seen.ready ? settled() : change("start", { ready: true });
        },
        removal: {
            judge: ({ name }) => act("remove", () => server.perform("remove", () => server.things.delete(name))),
        },
        drift: (want, seen) => (want.colour === seen.colour ? {} : { colour: seen.colour }),
        describe: ({ name }, { uid, colour }) => ({ name, uid, colour }),
        sdk: {
            outputs: { name: "plain", colour: "plain", uid: "plain" },
            sample: ({ colour }) => ({ uid: "uid", colour, ready: true }),
            ...sdk,
        },
        ...overrides,
    };
}

export function setUp(overrides: Overrides = {}, options = {}) {
    const server = new Server();
    const clock = fakeClock();
    return { server, clock, thing: new Driver(thingOn(server, overrides), { name: "it", clock, ...options }) };
}
