import { ignitionSubject } from "../../support/libvirt/guest-subjects";
import { lifecycleSuite } from "../../support/lifecycle";

lifecycleSuite(ignitionSubject);
