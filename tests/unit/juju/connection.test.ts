import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { juju } from "../../../providers/juju/system";
import { scratchFolder } from "../../support/cleanup";

const CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";

const CONTROLLERS = `controllers:
  home:
    api-endpoints: ['127.0.0.1:17070', '[::1]:17070']
    ca-cert: |
      ${CA.replaceAll("\n", "\n      ")}
  work:
    api-endpoints: ['127.0.0.2:17070']
current-controller: home
`;
const ACCOUNTS = "controllers:\n  home:\n    user: admin\n    password: 007e12\n  work:\n    user: ana\n";

describe("Juju connection settings", () => {
    const environment = process.env;
    beforeEach(() => (process.env = { JUJU_DATA: scratchFolder() }));
    afterEach(() => (process.env = environment));

    const settings = (inputs = {}, config = {}) => juju.settings(inputs, { get: (key) => config[key] });
    function save(encode: (text: string) => string | Buffer = (text) => text) {
        writeFileSync(path.join(process.env.JUJU_DATA, "controllers.yaml"), encode(CONTROLLERS));
        writeFileSync(path.join(process.env.JUJU_DATA, "accounts.yaml"), encode(ACCOUNTS));
    }

    it("come from the CLI's files, however those were saved", () => {
        const windows = (text: string) => `\uFEFF# mine\n---\n${text}`.replaceAll("\n", "\r\n");
        for (const encode of [undefined, windows, (text) => Buffer.from(windows(text), "utf16le")]) {
            save(encode);
            assert.deepEqual(settings().own, {
                addresses: ["127.0.0.1:17070", "[::1]:17070"],
                caCert: CA,
                login: { username: "admin", password: "007e12" },
            });
        }
    });

    it("come from the input, then stack config, then the environment", () => {
        Object.assign(process.env, {
            JUJU_CONTROLLER_ADDRESSES: "a:1, b",
            JUJU_USERNAME: "env",
            JUJU_PASSWORD: "env-password",
        });
        assert.deepEqual(settings().own.addresses, ["a:1", "b:17070"]);
        const config = {
            "juju:addresses": '["[::1]:2", "c:3"]',
            "juju:username": "ana",
            "juju:password": "config-password",
        };
        assert.deepEqual(settings({}, config).own.addresses, ["[::1]:2", "c:3"]);
        assert.deepEqual(settings({ connection: { password: "given" } }, config).own.login, {
            username: "ana",
            password: "given",
        });
    });

    it("never lend a password to another controller or another user", () => {
        Object.assign(process.env, {
            JUJU_CONTROLLER_ADDRESSES: "a:1",
            JUJU_USERNAME: "admin",
            JUJU_PASSWORD: "env-password",
        });
        assert.throws(
            () => settings({ connection: { addresses: ["b:1"], username: "admin" } }),
            /no password for admin/,
        );
        assert.throws(() => settings({ connection: { username: "ana" } }), /no password for ana/);
    });

    it("find an offer's controller by the name in its URL", () => {
        const inputs = {
            connection: { addresses: ["a:1"], username: "u", password: "p" },
            offer: "home:admin/core.db",
        };
        assert.throws(() => settings(inputs), /names controller "home".*offerConnection/);
        save();
        assert.equal(settings(inputs).offering.addresses[0], "127.0.0.1:17070");
    });

    it("say what is missing or malformed", () => {
        assert.throws(() => settings(), /no Juju controller is configured/);
        save();
        assert.throws(() => settings({ connection: { controller: "away" } }), /"away".*It knows: home, work/);
        assert.throws(() => settings({ connection: { controller: "work" } }), /no password for ana/);
        assert.throws(
            () => settings({ connection: { addresses: ["wss://u:secret@a:1/"] } }),
            /^Error: "a:1\/" is not a controller address/,
        );
        assert.throws(() => settings({ connection: { caCert: "/path/ca.pem" } }), /the certificate itself/);
    });
});
