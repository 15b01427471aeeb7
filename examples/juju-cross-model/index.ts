// The controller comes from stack config (juju:addresses, juju:caCert, juju:username, juju:password), or from the
// Juju CLI. Set `cloud` to a Kubernetes cloud unless that is the controller's default.
import * as pulumi from "@pulumi/pulumi";
import * as juju from "pulumi-confirmed/juju";

const cloud = new pulumi.Config().get("cloud");

const core = new juju.Model("iam-core", { cloud, destroyStorage: true });
const iam = new juju.Model("iam", { cloud });

const services = [
    { charm: "traefik-k8s", offered: "traefik-route", consumedAs: "public-route" },
    { charm: "postgresql-k8s", offered: "database", consumedAs: "pg-database" },
    { charm: "self-signed-certificates", offered: "send-ca-cert", consumedAs: "receive-ca-cert" },
].map(({ charm, offered, consumedAs }) => {
    const application = new juju.Application(charm, { model: core, charm, trust: true });
    return { offer: new juju.Offer(offered, { model: core, application, endpoints: [offered] }), consumedAs };
});

const charms = { hydra: "hydra", kratos: "kratos", "login-ui": "identity-platform-login-ui-operator" };

const consumers = Object.entries(charms).map(([name, charm]) => {
    const application = new juju.Application(name, { model: iam, charm, trust: true });
    const integrations = services.map(
        ({ offer, consumedAs }) =>
            new juju.Integration(`${name}-${consumedAs}`, {
                model: iam,
                endpoints: [{ application, endpoint: consumedAs }, { offer }],
            }),
    );
    return { application, integrations };
});

// These charms stay blocked until they are integrated, so the wait for them comes last.
const ready = new juju.Ready("iam", {
    model: iam,
    applications: consumers.map(({ application }) => application),
    after: consumers.flatMap(({ integrations }) => integrations),
    settleTime: "2s",
});

export const modelUuid = iam.uuid;
export const offers = services.map(({ offer }) => offer.url);
export const active = ready.applications;
