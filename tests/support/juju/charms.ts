/** The charms that the tests deploy. Each has the same options, storage and revisions. */

export interface Charm {
    /** Interfaces by endpoint. */
    provides?: Record<string, string>;
    requires?: Record<string, string>;
    subordinate?: boolean;
    /** Blocked until this endpoint has a relation. */
    needs?: string;
    /** Types by resource. */
    resources?: Record<string, "file" | "oci-image">;
}

export const OPTIONS = {
    greeting: { type: "string", default: "hello" },
    workers: { type: "int", default: 1 },
    ratio: { type: "float", default: 0.5 },
    debug: { type: "boolean", default: false },
    /** Units fail this hook. */
    "fail-hook": { type: "string" },
};

export const ACTIONS = {
    /** Gives its text back, with the number of times that it has run on the unit. */
    echo: { params: { text: { type: "string" }, loud: { type: "boolean", default: false } } },
    /** Fails the first time. */
    stumble: {},
    /** Gives the charm's build, its `bundle` resource, and what the other end of each relation has said. */
    report: {},
};

/** The latest revision of each risk. */
export const REVISIONS = { stable: 10, candidate: 11, beta: 12, edge: 13 };

const numbered = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`port${at}`, `protocol${at}`]));

export const CHARMS: Record<string, Charm> = {
    "traefik-k8s": { provides: { "traefik-route": "traefik_route", ingress: "ingress" } },
    "postgresql-k8s": { provides: { database: "postgresql_client" } },
    "self-signed-certificates": { provides: { "send-ca-cert": "certificate_transfer" } },
    ...Object.fromEntries(
        ["hydra", "kratos", "identity-platform-login-ui-operator"].map((name) => [
            name,
            {
                requires: {
                    "public-route": "traefik_route",
                    "pg-database": "postgresql_client",
                    "receive-ca-cert": "certificate_transfer",
                },
                needs: "public-route",
            },
        ]),
    ),
    server: { provides: numbered, resources: { image: "oci-image", bundle: "file" } },
    // Juju 4 confuses the types of a charm's resources, so what is uploaded to it goes to one of these.
    archive: { resources: { bundle: "file" } },
    container: { resources: { image: "oci-image" } },
    client: { requires: numbered },
    sidecar: { requires: { host: "protocol0" }, subordinate: true },
};
