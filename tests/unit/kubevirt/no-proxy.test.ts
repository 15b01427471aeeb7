import fc from "fast-check";
import ipaddr from "ipaddr.js";
import assert from "node:assert/strict";
import { agentFor } from "../../../providers/util/http";

/** It only makes an agent, which dials nothing. */
function isDirect(host: string, noProxy: string): boolean {
    const { env } = process;
    process.env = { HTTPS_PROXY: "http://127.0.0.1:1", NO_PROXY: noProxy };
    try {
        return !("proxy" in agentFor(new URL(`https://${host}:6443`)));
    } finally {
        process.env = env;
    }
}

describe("NO_PROXY", () => {
    it("takes ranges beside names, and passes over what is neither", () => {
        const list = ".lab.test, 198.51.100.0/25 2001:db8::/32,203.0.113.0/99,/8,nonsense/24";
        const hosts = ["api.lab.test", "198.51.100.7", "[2001:db8::1]", "198.51.100.200", "203.0.113.1", "other.test"];
        assert.deepEqual(
            hosts.map((host) => isDirect(host, list)),
            [true, true, true, false, false, false],
        );
    });

    it("exempts exactly the addresses within a range", () => {
        const address = fc.ipV4().filter((one) => !one.startsWith("127."));
        fc.assert(
            fc.property(address, address, fc.integer({ min: 0, max: 32 }), (host, network, bits) => {
                const range = `${network}/${bits}`;
                assert.equal(isDirect(host, range), ipaddr.IPv4.parse(host).match(ipaddr.IPv4.parseCIDR(range)));
                assert.ok(isDirect(network, range));
            }),
        );
    });
});
