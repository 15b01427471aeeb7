import { historySuite } from "../support/histories/suite";
import { kubevirtWorld } from "../support/histories/worlds/kubevirt";

historySuite("kubevirt", kubevirtWorld, 125);
