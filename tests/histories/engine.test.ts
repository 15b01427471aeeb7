/** Keeps the engine in process honest: Pulumi's own must take the same steps. */
import { comparisonSuite } from "../support/histories/suite";
import { jujuWorld } from "../support/histories/worlds/juju";
import { kubevirtWorld } from "../support/histories/worlds/kubevirt";
import { libvirtWorld } from "../support/histories/worlds/libvirt";
import { talosWorld } from "../support/histories/worlds/talos";

comparisonSuite("libvirt", libvirtWorld, 8);
comparisonSuite("talos", talosWorld, 7);
comparisonSuite("juju", jujuWorld, 8);
comparisonSuite("kubevirt", kubevirtWorld, 7);
