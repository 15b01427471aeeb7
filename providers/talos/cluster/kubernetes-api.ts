/** The few requests to Kubernetes that upgrades need, as the admin whom a control plane vouches for. */
import { ConfirmedError, PassingError } from "../../util/errors";
import type * as Http from "../../util/http";
import { SECOND } from "../../util/time";
import type { NodeApi } from "../client/node-api";
import type { TalosClient } from "../system";
import { readKubeconfig, type AdminAccess } from "./kubernetes";
import { apiServersKnownTo, type Peerage } from "./roll-call";

const LONGEST_REQUEST = 30 * SECOND;

export interface KubernetesRequest {
    method?: "GET" | "POST" | "PATCH";
    body?: object;
    /** Of the body. Default: JSON. */
    type?: string;
    /** The statuses that are an answer, and no failure. */
    expected?: number[];
}

export class KubernetesApi {
    constructor(private readonly admin: AdminAccess) {}

    /** By way of the first control plane that answers. A worker hands out no kubeconfig, and forwards no call. */
    static async near(client: TalosClient, target: Peerage, api: NodeApi, isControlPlane: boolean) {
        if (isControlPlane) return new KubernetesApi(readKubeconfig(await api.kubeconfig()));
        const declared = target.controlPlanes.length > 0 ? target.controlPlanes : await apiServersKnownTo(api);
        let failure: unknown = new PassingError("no control plane is known. Give their addresses as controlPlanes");
        for (const node of declared) {
            try {
                const text = await client.visit({ ...target, node }, (other) => other.kubeconfig());
                return new KubernetesApi(readKubeconfig(text));
            } catch (error) {
                failure = error;
            }
        }
        throw failure;
    }

    /** The reply's body. Nothing for an expected status. */
    async send<Body>(path: string, request: KubernetesRequest = {}): Promise<Body | undefined> {
        const { exchange } = require("../../util/http") as typeof Http;
        const { method = "GET", body, type = "application/json", expected = [] } = request;
        const { server, caCertificate: ca, clientCertificate: cert, clientKey: key } = this.admin;
        const { status, text } = await exchange(new URL(server.replace(/\/$/, "") + path), {
            ...{ method, ca, cert, key, agent: false, body: body && JSON.stringify(body) },
            headers: { "content-type": type, accept: "application/json" },
            timeout: LONGEST_REQUEST,
            trustHint: "Check clusterEndpoint",
        });
        if (expected.includes(status)) return undefined;
        const reply = parseJson(text);
        if (status < 300 && reply) return reply as Body;
        const Failure = status >= 500 || status === 409 || status === 429 ? PassingError : ConfirmedError;
        throw new Failure(`Kubernetes answered HTTP ${status}: ${reply?.message ?? "it gave no reason"}`);
    }
}

function parseJson(text: string): { message?: string } | undefined {
    try {
        return JSON.parse(text) as object;
    } catch {
        return undefined;
    }
}
