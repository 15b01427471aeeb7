import { historySuite } from "../support/histories/suite";
import { jujuWorld } from "../support/histories/worlds/juju";

historySuite("juju", jujuWorld, { inProcess: 1100, real: 8 });
