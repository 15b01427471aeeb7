import { historySuite } from "../support/histories/suite";
import { libvirtWorld } from "../support/histories/worlds/libvirt";

historySuite("libvirt", libvirtWorld, 200);
