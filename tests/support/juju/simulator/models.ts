import { mapValues } from "../../../../providers/util/values";
import type { Call, Methods } from ".";
import { removeOffer } from "./offers";
import { destroyRelation } from "./relations";
import { bulk, denied, entityStatus, fail, JujuError, Model, modifyAccess, notFound, TIME, untag } from "./state";

const DEFAULTS = {
    "logging-config": "<root>=INFO",
    "update-status-hook-interval": "5m",
    "automatically-retry-hooks": true,
    "ftp-proxy": "",
};

export const maySee = (user: string, model: Model) => user === "admin" || model.users.has(user);

/** Juju 3.6 does not say whether a model is gone or forbidden. */
export function modelByTag({ sim, user }: Call, tag: string): Model {
    const model = sim.models.get(untag(tag));
    if (model && maySee(user, model)) return model;
    throw sim.isJuju4 && user === "admin" ? notFound("model") : denied();
}

function listing({ sim }: Call, { name, uuid, type, owner }: Model) {
    return { name, uuid, type, ...(sim.isJuju4 ? { qualifier: owner } : { "owner-tag": `user-${owner}` }) };
}

function info(call: Call, model: Model) {
    return {
        ...listing(call, model),
        ...{
            "controller-uuid": call.sim.uuid,
            "is-controller": model.name === "controller",
            machines: null,
            "secret-backends": null,
        },
        ...{
            "cloud-tag": `cloud-${model.cloud}`,
            "cloud-region": model.region,
            "cloud-credential-tag": model.credential,
        },
        "agent-version": call.sim.isJuju4 ? "4.0.12" : "3.6.25",
        sla: call.sim.isJuju4 ? undefined : { level: "unsupported", owner: "" },
        life: model.dying ? "dying" : "alive",
        status: entityStatus(model.dying ? "destroying" : "available"),
        users: [...model.users].map(([user, access]) => ({
            user,
            access,
            "display-name": "",
            "last-connection": TIME,
            "model-tag": `model-${model.uuid}`,
        })),
    };
}

function setConfig(model: Model, config: Record<string, unknown>): void {
    for (const [key, value] of Object.entries(config))
        model.config[key] = typeof DEFAULTS[key] === "boolean" ? String(value) === "true" : value;
}

const credentialByTag = ({ sim }: Call, tag: string) =>
    sim.credentials.has(tag) ? tag : fail(notFound(`credential "${untag(tag)}"`));

export const models: Methods = {
    "ModelManager.CreateModel"(params, call) {
        const { sim } = call;
        const owner = params.qualifier ?? untag(params["owner-tag"]);
        const cloudName = untag(params["cloud-tag"] ?? "cloud-localhost");
        const cloud = sim.clouds.get(cloudName) ?? fail(notFound(`cloud "${cloudName}"`));
        if ([...sim.models.values()].some((one) => one.name === params.name && one.owner === owner)) {
            throw new JujuError(
                `failed to create new model: model "${params.name}" for ${owner} already exists`,
                "already exists",
            );
        }
        if (params["target-controller"] && !sim.isJaas)
            throw new JujuError("target-controller parameter is only supported on JAAS", "not supported");
        const model = new Model(
            params.name,
            owner,
            cloudName,
            params.region ?? cloud.regions[0].name,
            cloud.type === "kubernetes" ? "caas" : "iaas",
            sim.isJuju4 ? call.user : owner,
        );
        model.credential = params.credential && credentialByTag(call, params.credential);
        setConfig(model, params.config ?? {});
        sim.models.set(model.uuid, model);
        return info(call, model);
    },
    "ModelManager.ListModels": (_params, call) => ({
        "user-models": [...call.sim.models.values()]
            .filter((model) => maySee(call.user, model))
            .map((model) => ({ model: listing(call, model), "last-connection": TIME })),
    }),
    "ModelManager.ModelInfo": ({ entities }, call) =>
        bulk(entities, ({ tag }) => ({ result: info(call, modelByTag(call, tag)) })),
    "ModelManager.DestroyModels": (params, call) =>
        bulk(params.models, (request) => {
            const { sim } = call;
            const model = modelByTag(call, request["model-tag"]);
            if (!sim.isJuju4 && model.hasDetachedStorage && request["destroy-storage"] === undefined) {
                throw new JujuError("model has persistent storage", "controller/model has persistent storage");
            }
            model.dying = true;
            sim.later("die", () => {
                for (const relation of model.relations) destroyRelation(sim, model, relation);
                for (const offer of model.offers.values()) removeOffer(sim, offer);
                sim.later("die", () => sim.models.delete(model.uuid));
            });
        }),
    "ModelManager.ChangeModelCredential": (params, call) =>
        bulk(params["model-credentials"], (change) => {
            modelByTag(call, change["model-tag"]).credential = credentialByTag(call, change["credential-tag"]);
        }),
    "ModelManager.ModifyModelAccess": ({ changes }, call) =>
        bulk(changes, (change) => {
            const user = untag(change["user-tag"]);
            if (!user.includes("@") && !call.sim.users.has(user))
                throw new JujuError(`could not grant model access: user "${user}" does not exist locally`);
            modifyAccess(modelByTag(call, change["model-tag"]).users, ["read", "write", "admin"], change);
        }),

    "ModelConfig.ModelGet": (_params, { model }) => ({
        config: mapValues(
            { ...DEFAULTS, name: model.name, uuid: model.uuid, type: "lxd", ...model.config },
            (value, key) => ({ value, source: value === DEFAULTS[key] ? "default" : "model" }),
        ),
    }),
    "ModelConfig.ModelSet": ({ config }, { model }) => setConfig(model, config),
    "ModelConfig.ModelUnset": ({ keys }, { model }) => keys.forEach((key) => delete model.config[key]),
    "ModelConfig.GetModelConstraints": (_params, { model }) => ({ constraints: model.constraints }),
    "ModelConfig.SetModelConstraints": ({ constraints }, { model }) => void (model.constraints = constraints),
    "ModelConfig.Sequences": (_params, { sim, model }) => ({ sequences: sim.isJuju4 ? {} : model.sequences }),

    "Annotations.Get": ({ entities }, { model }) =>
        bulk(entities, ({ tag }) => ({ entity: tag, annotations: model.annotations.for(tag), error: {} })),
    "Annotations.Set"({ annotations: [{ entity, annotations }] }, { model }) {
        for (const [key, value] of Object.entries<string>(annotations)) {
            if (key.includes(".")) return { results: [{ error: { message: `invalid key "${key}"`, code: "" } }] };
            if (value) model.annotations.for(entity)[key] = value;
            else delete model.annotations.for(entity)[key];
        }
        return { results: [] };
    },
};
