import assert from "node:assert/strict";
import fc from "fast-check";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { resolveTarget } from "../../../providers/kubevirt/client/target";
import { system } from "../../../providers/kubevirt/system";
import { ConfirmedError } from "../../../providers/util/errors";
import { scratchFolder } from "../../support/cleanup";

const kubeconfig = (name: string, server: string) => `apiVersion: v1
kind: Config
current-context: ${name}
clusters:
- name: shared
  cluster: { server: "https://${server}:6443" }
users:
- name: ${name}
  user: { token: token-of-${name}, client-key: keys/${name}.pem, exec: null }
contexts:
- name: ${name}
  context: { cluster: shared, user: ${name}, namespace: ${name}-space }
`;

const settingsOf = (connection?: object, config = {}) => system.settings({ connection }, { get: (key) => config[key] });
const targetOf = (connection?: object, config = {}) => resolveTarget(settingsOf(connection, config));

function saved(content: string | Buffer): string {
    const file = path.join(scratchFolder(), "config");
    writeFileSync(file, content);
    return file;
}

describe("a kubeconfig", () => {
    const { env } = process;
    const home = kubeconfig("home", "home.test");
    beforeEach(() => void (process.env = {}));
    afterEach(() => void (process.env = env));

    it("is merged from KUBECONFIG, where the first file wins and a missing one is skipped", () => {
        const files = [saved(home), "", path.join(scratchFolder(), "absent"), saved(kubeconfig("work", "work.test"))];
        process.env.KUBECONFIG = files.join(path.delimiter);
        assert.equal(targetOf().namespace, "home-space");
        const { cluster, user, namespace } = targetOf({ context: "work" });
        assert.deepEqual(
            [cluster.server, user.token, namespace],
            ["https://home.test:6443", "token-of-work", "work-space"],
        );
        assert.equal(user["client-key"], path.join(path.dirname(files[3]), "keys/work.pem"));
    });

    it("comes from the input, else stack config, else the environment", () => {
        process.env.KUBECONFIG = saved(kubeconfig("env", "env.test"));
        const config = {
            "kubernetes:kubeconfig": kubeconfig("stack", "stack.test"),
            "kubernetes:context": "stack",
            "kubernetes:namespace": "team",
        };
        const namespaces = [targetOf({ kubeconfig: home }, config), targetOf(undefined, config), targetOf()].map(
            (one) => one.namespace,
        );
        assert.deepEqual(namespaces, ["home-space", "team", "env-space"]);
    });

    it("falls back on the pod's own cluster only when none is named", () => {
        Object.assign(process.env, { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "6443" });
        assert.equal(settingsOf().inCluster, "https://[::1]:6443");
        assert.throws(
            () => targetOf({ kubeconfig: path.join(scratchFolder(), "absent") }),
            /there is no kubeconfig at/,
        );
    });

    it("reads the same as JSON, and as Windows saves it", () => {
        const windows = `\uFEFF# mine\n---\n${home}---\n`.replaceAll("\n", "\r\n");
        for (const kubeconfig of [
            JSON.stringify(parse(home)),
            windows,
            saved(windows),
            saved(Buffer.from(windows, "utf16le")),
        ]) {
            const { cluster, user } = targetOf({ kubeconfig });
            assert.deepEqual([cluster.server, user.token], ["https://home.test:6443", "token-of-home"]);
        }
    });

    it("is refused with the cause, and without its content", () => {
        const cases = [
            [
                home.replace("current-context: home", "current-context: away"),
                /has no context "away". Its contexts are: home/,
            ],
            [home.replace("current-context: home", ""), /does not say which context/],
            [home.replace("https://", "ftp://"), /needs a server like/],
            [home.replace("token-of-home", "[token-of-home]"), /users\[0\].user.token: /],
            [home.replace("token: token-of-home,", 'token: "token-of-home'), /line \d+/],
            [`${home}---\n${home}`, /several documents/],
            [Buffer.from(home).toString("base64"), /not a mapping/],
        ] as const;
        for (const [kubeconfig, message] of cases) {
            assert.throws(
                () => targetOf({ kubeconfig }),
                (error: Error) => message.test(error.message) && !/token-of|YXBp/.test(error.message),
            );
        }
    });

    it("gives our own error however it is damaged", () => {
        fc.assert(
            fc.property(
                fc.nat(home.length),
                fc.nat(20),
                fc.oneof(fc.string(), fc.json({ maxDepth: 1 })),
                (at, cut, junk) => {
                    try {
                        assert.ok(
                            URL.canParse(
                                resolveTarget({ text: home.slice(0, at) + junk + home.slice(at + cut), files: [] })
                                    .cluster.server,
                            ),
                        );
                    } catch (error) {
                        assert.ok(error instanceof ConfirmedError, error.stack);
                    }
                },
            ),
            { numRuns: 500 },
        );
    });
});
