import { historySuite } from "../support/histories/suite";
import { jujuWorld } from "../support/histories/worlds/juju";

historySuite("juju", jujuWorld, 1500);
