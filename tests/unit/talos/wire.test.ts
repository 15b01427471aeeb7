import fc from "fast-check";
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { ConfirmedError, PassingError } from "../../../providers/util/errors";
import { address, joinAddress, splitAddress } from "../../../providers/talos/client/address";
import { firstFileOf } from "../../../providers/talos/client/archive";
import { frame, Frames } from "../../../providers/talos/client/frames";
import { statusError } from "../../../providers/talos/client/status";
import { adminCredentials, DAY } from "../../../providers/talos/pki/admin";
import { readCertificate, readKey } from "../../../providers/talos/pki/certificates";
import { generateBundle } from "../../../providers/talos/pki/generate";
import { bundle } from "../../support/talos/fixtures";
import { unfinishedTar } from "../../support/talos/simulator/calls";

describe("Talos's wire formats", () => {
    const bytes = fc.uint8Array().map((array) => Buffer.from(array));

    it("reads back frames and archives", () => {
        const inChunks = fc.property(fc.array(bytes), fc.integer({ min: 1, max: 20 }), (all, size) => {
            const [stream, frames, found] = [Buffer.concat(all.map(frame)), new Frames(), []];
            for (let at = 0; at < stream.length; at += size) found.push(...frames.add(stream.subarray(at, at + size)));
            assert.deepEqual([found, frames.isPartial], [all, false]);
        });
        fc.assert(inChunks);
        const text = fc.string({ minLength: 1, unit: "grapheme" });
        fc.assert(fc.property(text, (one) => firstFileOf(gzipSync(unfinishedTar("kubeconfig", one))) === one));
    });

    it("answers any other bytes with its own error", () => {
        const property = fc.property(bytes, (some) => {
            for (const archive of [some, gzipSync(some)]) assert.throws(() => firstFileOf(archive), ConfirmedError);
            assert.throws(
                () => new Frames().add(Buffer.concat([Buffer.from([0, 255, 0, 0, 0]), some])),
                ConfirmedError,
            );
            const frames = new Frames();
            assert.deepEqual([frames.add(frame(some).subarray(0, -1)), frames.isPartial], [[], true]);
        });
        fc.assert(property);
        assert.throws(() => firstFileOf(gzipSync(unfinishedTar("bomb", "a".repeat(2 ** 21)))), ConfirmedError);
    });

    it("retries what passes, and nothing else", () => {
        const passes = (code: number, text: string, isRead = false) =>
            statusError(code, text, isRead) instanceof PassingError;
        assert.ok(passes(14, "") && passes(9, "bootstrap is not available yet") && passes(2, "etcd", true));
        assert.ok(passes(2, "etcdserver: rpc not supported for learner"));
        assert.ok(!passes(2, "etcd") && !passes(9, "only on a control plane node") && !passes(7, "", true));
    });

    it("splits addresses", () => {
        const given = ["cp1.lab", "10.0.0.1:1234", "2001:db8::1", "[2001:db8::1]:1"];
        const whole = ["cp1.lab:50000", "10.0.0.1:1234", "[2001:db8::1]:50000", "[2001:db8::1]:1"];
        assert.deepEqual(
            given.map((one) => joinAddress(splitAddress(address.parse(one)))),
            whole,
        );
        for (const bad of ["", "https://cp1", "10.0.0.1/24", "10.0.0.256", "cp1:99999", "a b"])
            assert.ok(!address.safeParse(bad).success, bad);
    });
});

describe("Talos's certificates", () => {
    it("gives an admin certificate that has half a year left at any time, and seldom changes", () => {
        const authority = readCertificate(bundle.certs.os.crt);
        const property = fc.property(fc.integer({ min: Date.UTC(2025, 0), max: Date.UTC(2060, 0) }), (now) => {
            const [before, current, after] = [-DAY, 0, DAY].map((shift) =>
                adminCredentials(bundle.certs.os, now + shift),
            );
            const certificate = readCertificate(current.crt);
            assert.ok(certificate.verify(authority.publicKey) && certificate.checkPrivateKey(readKey(current.key)));
            assert.deepEqual([certificate.subject, certificate.keyUsage], ["O=os:admin", ["1.3.6.1.5.5.7.3.2"]]);
            assert.ok(Date.parse(certificate.validFrom) < now && Date.parse(certificate.validTo) >= now + 182 * DAY);
            assert.ok(current.crt === before.crt || current.crt === after.crt);
        });
        fc.assert(property, { numRuns: 30 });
    });

    it("makes authorities that sign themselves, each with a key of its own", async () => {
        const { k8sserviceaccount, ...authorities } = (await generateBundle("v1.6")).certs;
        for (const { crt } of Object.values(authorities)) {
            const certificate = readCertificate(crt);
            assert.ok(certificate.ca && certificate.verify(certificate.publicKey));
        }
        assert.equal(new Set([k8sserviceaccount, ...Object.values(authorities)].map(({ key }) => key)).size, 5);
    });
});
