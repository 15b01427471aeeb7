import { historySuite } from "../support/histories/suite";
import { talosWorld } from "../support/histories/worlds/talos";

historySuite("talos", talosWorld, 150);
