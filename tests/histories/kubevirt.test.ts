import { historySuite } from "../support/histories/suite";
import { kubevirtWorld } from "../support/histories/worlds/kubevirt";

historySuite("kubevirt", kubevirtWorld, { inProcess: 200, real: 7 });
