import { cloudInitSubject, domainSubject, ignitionSubject, networkSubject } from "../../support/libvirt/guest-subjects";
import { needsRoot } from "../../support/libvirt/tiny-guest";
import { lifecycleSuite } from "../../support/lifecycle";

lifecycleSuite(cloudInitSubject);
lifecycleSuite(ignitionSubject);
lifecycleSuite(domainSubject);

describe("as root", () => {
    needsRoot();
    lifecycleSuite(networkSubject);
});
