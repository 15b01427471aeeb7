import fc from "fast-check";
import assert from "node:assert/strict";
import { Listed, Withheld } from "../../../providers/core/inventory";
import { listingOf } from "../../../sdk/inventory/program";
import { asScript } from "../../support/imported";

const text = fc.oneof(
    fc.string({ unit: "binary", maxLength: 8 }),
    fc.constantFrom("class", "config", "libvirt", "__proto__", "${x}", "*/", "a::b", "1", "a\u2028b", "\n//"),
);

describe("a printed program", () => {
    it("gives back any names and values as they were, under unique logical names", () => {
        const object = fc.record({
            label: text,
            note: text,
            value: fc.dictionary(text, fc.oneof(text, fc.integer(), fc.array(text))),
        });
        const property = fc.property(fc.array(object, { minLength: 1, maxLength: 6 }), (objects) => {
            const resources: Listed[] = [];
            for (const { label, note, value } of objects) {
                const args = { value, secret: new Withheld(label, note), earlier: resources.at(-1) };
                resources.push(new Listed("libvirt:Thing", label, args).with({ notes: [note] }));
            }
            const made = [];
            class Thing {
                constructor(
                    readonly name: string,
                    readonly args,
                ) {
                    made.push(this);
                }
            }
            const script = asScript(listingOf({ resources, notes: objects.map(({ note }) => note) }));
            new Function("pulumi", "libvirt", `"use strict";\n${script}`)({ secret: (value) => value }, { Thing });
            assert.equal(new Set(made.map(({ name }) => name)).size, objects.length);
            objects.forEach(({ value, note }, at) => {
                assert.equal(JSON.stringify(made[at].args.value), JSON.stringify(value));
                assert.deepEqual([made[at].args.secret, made[at].args.earlier === made[at - 1]], [note, true]);
            });
        });
        fc.assert(property);
    });
});
