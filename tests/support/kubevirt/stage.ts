/** What tests may ask of any cluster, whether KubeVirt and CDI are real there or stand-ins. */
import { until } from "../processes";
import type { Access } from "./access";
import { route, type Short } from "./objects";
import { GUEST, type Trait } from "./script";

export class Stage<Server extends Access = Access> {
    readonly connection: { kubeconfig: string };
    /** It is vouched for by the cluster's CA. */
    uploadProxyUrl: string;

    constructor(readonly server: Server) {
        this.connection = { kubeconfig: server.kubeconfig() };
    }

    get = (kind: Short, name: string, namespace?: string) => this.server.call("GET", route(kind, name, namespace));
    list = async (kind: Short, namespace?: string) => (await this.get(kind, "", namespace)).items;
    merge = (kind: Short, name: string, patch: object) => this.server.call("PATCH", route(kind, name), patch);

    /** Changes an object as another manager would. */
    async edit(kind: Short, name: string, change: (object) => unknown): Promise<void> {
        await until(`an edit to ${name}`, async () => {
            const object = await this.get(kind, name);
            change(object);
            return this.server.call("PUT", `${route(kind, name)}?fieldManager=someone-else`, object);
        });
    }

    async remove(kind: Short, name: string): Promise<void> {
        await this.server.call("DELETE", route(kind, name));
        await until(`${name} to go`, async () => !(await this.get(kind, name)));
    }

    /** Changes how a running guest behaves. */
    tell(name: string, ...traits: Trait[]): Promise<unknown> {
        return this.merge("vmi", name, { metadata: { annotations: { [GUEST]: traits.join() } } });
    }
}
